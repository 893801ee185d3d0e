/* Sums the numbers below LEAVES by halving the range, with a new process for each half.
 * Process creation and removal, and local channels: states of many different lengths.
 */

#ifndef LEAVES
#define LEAVES 3
#endif

bool done;

proctype Sum(byte low, high; chan parent) {
  chan results = [2] of { short };
  short left, right;
  if
  :: high - low == 1 -> parent!low
  :: else ->
     run Sum(low, (low + high) / 2, results);
     run Sum((low + high) / 2, high, results);
     results?left;
     results?right;
     parent!left + right
  fi
}

init {
  chan result = [1] of { short };
  short total;
  run Sum(0, LEAVES, result);
  result?total;
  done = true;
  assert(total == LEAVES * (LEAVES - 1) / 2)
}

ltl ends { <> done }
