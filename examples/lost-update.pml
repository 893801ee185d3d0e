/* A lost update: two processes each add one to a counter, and it ends at one.
 *
 * The assertion fails, because both can read before either writes. To repair it, put the read and
 * the write together in `atomic { ... }`.
 */

byte counter;
byte finished;

active [2] proctype Adder() {
  byte copy;
  copy = counter;
  counter = copy + 1;
  finished++
}

active proctype Auditor() {
  finished == 2;  /* waits for both adders */
  assert(counter == 2)
}
