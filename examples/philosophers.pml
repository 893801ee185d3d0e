/* Dining philosophers: N sit at a round table, with one fork between each pair.
 *
 * It deadlocks when each holds the left fork and waits for the right one. Check it with
 * `-D ORDERED` to see a repair: everybody takes the fork with the lower number first.
 */

#ifndef N
#define N 4
#endif

#define LEFT _pid
#define RIGHT ((_pid + 1) % N)

bool taken[N];

inline take(fork) {
  /* Nobody can come between seeing that the fork is free and taking it. */
  atomic { !taken[fork] -> taken[fork] = true }
}

active [N] proctype Philosopher() {
  byte first = LEFT, second = RIGHT;
#ifdef ORDERED
  if
  :: RIGHT < LEFT -> first = RIGHT; second = LEFT
  :: else
  fi;
#endif
  do
  :: take(first);
     take(second);
     printf("philosopher %d eats\n", _pid);
     taken[second] = false;
     taken[first] = false
  od
}
