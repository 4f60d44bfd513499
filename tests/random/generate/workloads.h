// Jobs as users write them, which random expressions would seldom spell and the optimiser has special paths for. Each
// is the body of a block, with lengths of its own. In a pattern:
//
//   $n $m $k  the lengths                   $T  the type's name         $(a ? b ? c)  one of those, at random
//   $x $y     vectors of length n           $u  of length m             $w            of length k
//   $A $B     n by m matrices               $C  m by k                  $D  k by m    $E  m by n      $F  n by k
//   $i        n rough integers, from 0 up   $j  m of them               $t  n dates
//   $l $L     n labels, of one numbering    $K  the number of labels
#ifndef FB_TESTS_RANDOM_GENERATE_WORKLOADS_H
#define FB_TESTS_RANDOM_GENERATE_WORKLOADS_H

typedef struct {
    const char *feature;
    int types;
    int least;          // of every length
    int most_m, most_k; // 0 for no limit
    const char *loops;  // the lengths whose product is the number of steps
    double work;        // of a step, in plain elementwise operations
    const char *pattern;
} Workload;

extern const Workload WORKLOADS[];
extern const int WORKLOAD_COUNT;

#endif
