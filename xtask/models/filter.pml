/* Peterson's filter lock for N processes.
 * Shared variables only: narrow states, and many transitions from each.
 */

#ifndef N
#define N 3
#endif

byte level[N];
byte victim[N];
byte inside;

active [N] proctype Contender() {
  byte mine, other;
  do
  :: mine = 1;
     do
     :: mine < N ->
        level[_pid] = mine;
        victim[mine] = _pid;
        do
        :: other < N ->
           if
           :: other == _pid || level[other] < mine -> other++
           :: victim[mine] != _pid -> break
           fi
        :: else -> break
        od;
        other = 0;
        mine++
     :: else -> break
     od;
     inside++;
     assert(inside == 1);
     inside--;
     level[_pid] = 0
  od
}

ltl leaves { [] (inside > 0 -> <> (inside == 0)) }

/* This one needs fairness. */
ltl served { [] (level[0] > 0 -> <> (level[0] == 0)) }
