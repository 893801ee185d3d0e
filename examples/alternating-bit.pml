/* The alternating bit protocol: reliable delivery over links that lose messages.
 *
 * Each message carries one bit, which flips for every new value, so that the receiver can tell a
 * new value from a repeat. Every property holds: values arrive once each, and in order.
 */

#define VALUES 4

chan data = [2] of { bit, byte };  /* a queue of two messages, each a tag and a value */
chan acks = [2] of { bit };

active proctype Sender() {
  bit tag;
  byte value;
  do
  :: data!tag, value       /* send, or send again */
  :: acks?eval(tag) ->     /* `eval` makes the receive wait for that very tag */
     tag = 1 - tag;
     value = (value + 1) % VALUES
  :: acks?eval(1 - tag)    /* an old acknowledgement */
  od
}

active proctype Receiver() {
  bit wanted, tag;
  byte expected, value;
  do
  :: data?tag, value ->
     if
     :: tag == wanted ->
        assert(value == expected);
        expected = (expected + 1) % VALUES;
        wanted = 1 - wanted
     :: else               /* a repeat: acknowledge it again */
     fi;
     acks!tag
  od
}

/* Loses the oldest message on either link, at any moment. */
active proctype Noise() {
  do
  :: data?_, _
  :: acks?_
  od
}
