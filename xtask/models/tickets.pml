/* A ticket lock for N processes, whose numbers wrap at TICKETS.
 * The states grow in proportion to TICKETS, and keep their width and their fan-out.
 */

#ifndef N
#define N 5
#endif
#ifndef TICKETS
#define TICKETS 10
#endif

short next, serving;
byte inside;

active [N] proctype Customer() {
  short ticket;
  bit errand;
  do
  :: d_step { ticket = next; next = (next + 1) % TICKETS };
     d_step { ticket == serving -> ticket = 0; inside++ };
     assert(inside == 1);
     d_step { inside--; serving = (serving + 1) % TICKETS }
  :: errand = !errand
  od
}
