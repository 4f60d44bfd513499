// Nests that write arrays. One with no loops inside has a thread for each element. Otherwise the levels down to the
// first with loops are the tasks, and the best way to run those depends on sizes that only the run knows. So each way
// that makes sense is written, and the host chooses by a rough model of their times:
//
//   by threads  many short tasks, or ones that read well side by side; a few very long ones go to the host
//   by teams    the inner loops are long enough to divide
//   in turn     so few tasks that each should have the whole device: the host walks them, and launches their loops
#include "ir/lower/device/device.h"

enum {
    GROUP = 256, // neighbouring threads, which read neighbouring elements at each step
    MAX_RUN = 4,
    SMALL_BODY = 24,
    MEDIUM_BODY = 64,
    LARGE_BODY = 400,
    FEW_ELEMENTS = 4096,

    // In simple operations of one thread.
    LAUNCH_COST = 5000,
    MEETING_COST = 100,
    MEMBER_WORK = 512,
    SCATTERED_FACTOR = 4, // for threads whose reads lie apart
    DEVICE_SPEED = 8192,
    HOST_WORK = 1 << 16,

    HOST_TASKS = 32,
    MOST_IN_TURN = 1024, // after teams were declined
};

typedef enum { WAY_THREADS, WAY_TEAMS, WAY_IN_TURN } Way;

typedef struct {
    const Traversal *traversal;
    Levels tasks;
    Inst *outer;         // the position in the levels before them
    Inst *first, *count; // of the tasks
} Job;

static const Region *task_level(const Job *job) { return job->tasks.nest->compound->regions[job->tasks.end - 1]; }
static bool has_more_levels(const Job *job) { return job->tasks.end < job->tasks.nest->compound->region_count; }

static DeviceLaunch launch_of(const Job *job) {
    return (DeviceLaunch){.count = job->count, .level = job->tasks.nest->compound->regions[job->tasks.first]};
}

static Inst *position_of(Lowering *l, const Job *job, Inst *task) {
    return ADD(is_known_as(job->outer, 0) ? job->outer : MUL(job->outer, count_of_levels(l, job->tasks)), task);
}

// Each thread takes `run` elements, a group apart.
static void map_in_runs(Lowering *l, const Job *job, int run) {
    DeviceLaunch launch = launch_of(job);
    launch.count = LEAST(MUL(DIVIDE_UP(job->count, GROUP * run), GROUP), job->count);
    Inst *task = begin_device_kernel(l, job->tasks.nest, launch), **indices[MAX_RUN];
    Inst *first = ADD(MUL(AND(task, -GROUP), run), AND(task, GROUP - 1));
    for (int i = 0; i < run; i++)
        indices[i] = indices_at(l, job->tasks, ADD(job->first, LEAST(ADD(first, i * GROUP), SUB(job->count, 1))));
    Lane *values[MAX_RUN];
    for (int i = 0; i < run; i++) values[i] = compute_element(l, job->tasks, indices[i]);
    for (int i = 0; i < run; i++) {
        Inst *own = ADD(first, i * GROUP);
        WHEN (LT(own, job->count))
            sink_element(l, job->traversal, values[i], position_of(l, job, ADD(job->first, own)));
    }
    end_device_kernel(l);
}

static void map_levels(Lowering *l, const Traversal *traversal, int first, Inst *outer);

static void run_task(Lowering *l, const Job *job, Inst *task) {
    const Traversal *traversal = job->traversal;
    task = ADD(job->first, task);
    enter_levels(l, job->tasks, indices_at(l, job->tasks, task));
    Inst *position = position_of(l, job, task);
    if (!has_more_levels(job))
        traversal->sink(l, traversal, uniform(position));
    else if (l->is_host)
        map_levels(l, traversal, job->tasks.end, position);
    else if (l->team.size && may_be_many(traversal->nest, job->tasks.end))
        divide_traversal(l, traversal, job->tasks.end, position);
    else
        traverse_from(l, traversal, job->tasks.end, position);
    leave_levels(l, job->tasks);
}

static Inst *launch_tasks(Lowering *l, const Job *job, DeviceLaunch launch) {
    run_task(l, job, begin_device_kernel(l, job->tasks.nest, launch));
    return end_device_kernel(l);
}

static void map_light(Lowering *l, const Job *job) {
    int size = size_of_levels(l, job->tasks), run = size <= SMALL_BODY ? MAX_RUN : size <= MEDIUM_BODY ? 2 : 1;
    bool is_few = is_known(job->count) && job->count->constant.i <= FEW_ELEMENTS;
    if (run > 1 && !is_few && is_plain_work(l, job->tasks))
        map_in_runs(l, job, run);
    else
        launch_tasks(l, job, launch_of(job));
}

typedef struct {
    int launches;
    bool has_planes;
} Inside;

static void look_inside(Node *node, void *context) {
    Inside *inside = context;
    if (!op_is_bulk(node->op) && !(op_is_nest(node->op) && may_be_many(node, 0))) return;
    inside->launches++;
    inside->has_planes |= op_is_nest(node->op) && node->compound->region_count > 1 &&
                          node->operands[0]->high > SMALL_ARRAY && may_be_many(node, 1);
}

// Once there are teams enough to fill the device, smaller ones spend less on meeting.
static Inst *team_for(Lowering *l, Inst *work, Inst *count) {
    work = SELECT(LE(RESIDENT_THREADS / MIN_TEAM, count), QUOT(work, 2), work);
    Inst *size = integer(MIN_TEAM);
    for (int64_t larger = INT64_C(2) * MIN_TEAM; larger <= FB_MAX_TEAM; larger *= 2)
        size = SELECT(LE(larger * MEMBER_WORK, work), larger, size);
    return size;
}

// A grain decides instead of the model: fewer tasks than that go in turn, and more by teams.
static Inst *choose_way(Lowering *l, const Job *job, const bool *can, Inst *work, Inst *team, int launches) {
    Inst *count = LEAST(job->count, INT32_MAX), *grain = device_number(l, FB_DEVICE_GRAIN);
    const Lanes *lanes = plan_lanes(l, task_level(job), false);
    int factor = lanes && !lanes->short_extents.count ? 1 : SCATTERED_FACTOR;
    Inst *times[] = {[WAY_THREADS] = MUL(MUL(DIVIDE_UP(count, RESIDENT_THREADS / 4), work), factor),
                     [WAY_TEAMS] = MUL(DIVIDE_UP(MUL(count, team), RESIDENT_THREADS / 2),
                                       ADD(QUOT(work, team), launches * MEETING_COST)),
                     [WAY_IN_TURN] = MUL(count, ADD(QUOT(work, DEVICE_SPEED), launches * LAUNCH_COST))};
    Way usual = can[WAY_THREADS] ? WAY_THREADS : WAY_TEAMS;
    Inst *way = integer(usual), *least = times[usual];
    for (Way other = WAY_TEAMS; other <= WAY_IN_TURN; other++) {
        if (!can[other]) continue;
        way = SELECT(LT(times[other], least), other, way);
        least = LEAST(times[other], least);
    }
    Inst *by_grain = SELECT(LT(count, grain), WAY_IN_TURN, can[WAY_TEAMS] ? WAY_TEAMS : WAY_THREADS);
    return SELECT(EQ(grain, 0), way, by_grain);
}

static void map_heavy(Lowering *l, const Job *job) {
    const Node *nest = job->tasks.nest;
    Inside inside = {.launches = has_more_levels(job) && may_be_many(nest, job->tasks.end)};
    bool can[] = {[WAY_TEAMS] = inside.launches > 0 || has_divisible_loops(task_level(job)), [WAY_IN_TURN] = false};
    each_node(task_level(job), look_inside, &inside);
    can[WAY_IN_TURN] = inside.launches > 0;
    can[WAY_THREADS] = !can[WAY_TEAMS] || !inside.has_planes || size_of(l, task_level(job)) <= LARGE_BODY;

    DeviceLaunch launch = launch_of(job);
    launch.may_be_long = true;
    Inst *work = cost_of(l, task_level(job)), *team = team_for(l, work, job->count);
    Inst *way =
        VARIABLE(can[WAY_IN_TURN] ? choose_way(l, job, can, work, team, inside.launches) : integer(WAY_THREADS), "way");
    if (can[WAY_TEAMS])
        WHEN (EQ(GET(way), WAY_TEAMS)) {
            DeviceLaunch by_teams = launch;
            by_teams.team = team;
            WHEN (launch_tasks(l, job, by_teams))
                SET(way, SELECT(LE(job->count, can[WAY_THREADS] ? MOST_IN_TURN : INT64_MAX), WAY_IN_TURN, WAY_THREADS));
        }
    if (can[WAY_THREADS])
        WHEN (EQ(GET(way), WAY_THREADS)) {
            launch.is_for_host = AND(LE(job->count, HOST_TASKS), LE(HOST_WORK, work));
            launch_tasks(l, job, launch);
        }
    if (can[WAY_IN_TURN])
        WHEN (EQ(GET(way), WAY_IN_TURN))
            FOR (i, 0, job->count) run_task(l, job, i.index);
}

static void run_job(Lowering *l, Job job) {
    job.tasks.end = first_heavy(l, job.tasks) + 1;
    if (!job.count) {
        job.first = integer(0);
        job.count = count_of_levels(l, job.tasks);
        fail_if_overflowed(l, job.count, job.tasks.nest);
    }
    (is_heavy(l, task_level(&job)) ? map_heavy : map_light)(l, &job);
}

static void map_levels(Lowering *l, const Traversal *traversal, int first, Inst *outer) {
    run_job(l, (Job){traversal, {traversal->nest, first, traversal->nest->compound->region_count}, outer, NULL, NULL});
}

void map_on_device(Lowering *l, const Traversal *traversal, Inst *first, Inst *count) {
    run_job(l, (Job){traversal, all_levels(traversal->nest), integer(0), first, count});
}

bool takes_ranges(Lowering *l, const Node *nest) {
    return first_heavy(l, all_levels(nest)) == nest->compound->region_count - 1;
}
