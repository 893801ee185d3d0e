/* Peterson's algorithm: two processes share a resource using only reads and writes.
 *
 * Every property holds. Swap the two assignments marked below to see it fail.
 */

bool wants[2];  /* wants[i]: process i is in its critical section, or waiting to enter */
bit yielding;   /* the process that waits if both want to enter */
byte inside;    /* how many processes are in their critical sections */

active [2] proctype Process() {
  bit me = _pid, other = 1 - _pid;
  do
  :: wants[me] = true;  /* first this, */
     yielding = me;     /* then this */

     /* An expression used as a statement waits until it is true. */
     !wants[other] || yielding != me;

     inside++;
     assert(inside == 1);
     inside--;

     wants[me] = false
  od
}
