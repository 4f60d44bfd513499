-- Calls examples/maze.fb through LuaJIT's FFI, on a CSV file with a header, and prints each row's exits.
--
--     floatyboat build examples/maze.fb --shared -o libmaze.so
--     luajit examples/lua/maze.lua ./libmaze.so examples/maze.csv
local ffi = require("ffi")

-- From the maze.h that the build writes. The FFI has no preprocessor, so it cannot read that file whole.
ffi.cdef([[
typedef struct { int workers; int64_t grain; } floatyboat_options;
typedef struct { struct { const float *data; int64_t shape[2]; } embeddings; } maze_inputs;
typedef struct {
    int status;
    const char *message;
    void *storage;
    struct { struct { int64_t *data; int64_t shape[2]; } exits; } outputs;
} maze_result;

int maze_run(const maze_inputs *inputs, const floatyboat_options *options, maze_result *result);
void maze_free(maze_result *result);
]])

local function fail(message)
    io.stderr:write(message)
    os.exit(1)
end

-- Gives the numbers in row-major order, and the two lengths.
local function read_table(path)
    local file, cause = io.open(path)
    if not file then fail(cause .. "\n") end
    local _, commas = (file:read() or ""):gsub(",", "")
    local numbers, rows, columns = {}, 0, commas + 1
    for line in file:lines() do
        rows = rows + 1
        local place = ("%s:%d: "):format(path, rows + 1)
        for cell in (line .. ","):gmatch("([^,]*),") do
            numbers[#numbers + 1] = tonumber(cell) or fail(place .. "`" .. cell .. "` is not a number\n")
        end
        if #numbers ~= rows * columns then fail(place .. "the row's length is not the header's\n") end
    end
    file:close()
    local values = ffi.new("float[?]", #numbers)
    for i, number in ipairs(numbers) do values[i - 1] = number end
    return values, rows, columns
end

if #arg ~= 2 then fail("usage: luajit maze.lua LIBRARY TABLE\n") end
local maze = ffi.load(arg[1])

-- The collector does not follow a pointer in a struct, so `values` must stay in a variable until the call returns.
local values, rows, columns = read_table(arg[2])
local inputs = ffi.new("maze_inputs", {embeddings = {data = values, shape = {rows, columns}}})
local result = ffi.new("maze_result")
if maze.maze_run(inputs, nil, result) ~= 0 then fail(ffi.string(result.message)) end

local exits = result.outputs.exits
local width = tonumber(exits.shape[1])
for row = 0, rows - 1 do
    local words = {row .. ":"}
    for k = 0, width - 1 do
        local exit = tonumber(exits.data[row * width + k])
        if exit >= 0 then words[#words + 1] = exit end
    end
    print(table.concat(words, " "))
end

-- The result owns its arrays and its message.
maze.maze_free(result)
