/* Chang and Roberts's election on a ring of N nodes.
 *
 * Each node sends its own number round the ring, and passes on only larger ones. The node that
 * gets its own number back has won, and tells the others. Every property holds: exactly one node
 * wins, and all agree on it.
 */

#ifndef N
#define N 4
#endif

mtype = { candidate, elected };

chan link[N] = [N] of { mtype, byte };
byte winners;

proctype Node(byte me; chan inbox, outbox) {
  byte number;
  outbox!candidate(me);
  do
  :: inbox?candidate(number) ->
     if
     :: number > me -> outbox!candidate(number)
     :: number < me  /* cannot win, so it goes no further */
     :: number == me ->
        winners++;
        outbox!elected(me)
     fi
  :: inbox?elected(number) ->
     if
     :: number != me -> outbox!elected(number)
     :: else  /* the news has been all the way round */
     fi;
     break
  od;
  assert(winners == 1 && number == N)
}

init {
  byte i;
  /* Numbers that fall along the ring cause the most messages. */
  atomic {
    for (i : 0 .. N - 1) {
      run Node(N - i, link[i], link[(i + 1) % N])
    }
  }
}
