/* Go-back-N over links that lose frames, with WINDOW frames in flight.
 * Buffered channels of records: wide states.
 */

#ifndef WINDOW
#define WINDOW 2
#endif
#ifndef LINK
#define LINK WINDOW
#endif
#define NUMBERS (WINDOW + 1)
#define WORDS 4

typedef Frame {
  byte number;
  int payload[WORDS]
}

chan frames = [LINK] of { Frame };
chan acks = [LINK] of { byte };

active proctype Sender() {
  Frame frame;
  byte oldest, sent, ack, i;
  do
  :: atomic {
       sent < WINDOW && nfull(frames) ->
       frame.number = (oldest + sent) % NUMBERS;
       for (i : 0 .. WORDS - 1) {
         frame.payload[i] = 100003 * frame.number + i
       }
     };
     frames!frame;
     sent++
  :: acks?ack ->
     /* An acknowledgement names the next frame that the receiver wants. */
     ack = (ack + NUMBERS - oldest) % NUMBERS;
     oldest = (oldest + ack) % NUMBERS;
     sent = (ack < sent -> sent - ack : 0);
     ack = 0
  :: sent > 0 -> sent = 0 /* the timer expires */
  od
}

active proctype Receiver() {
  Frame frame;
  byte wanted;
  do
  :: frames?frame ->
     if
     :: frame.number == wanted ->
        assert(frame.payload[WORDS - 1] == 100003 * wanted + WORDS - 1);
        wanted = (wanted + 1) % NUMBERS
     :: true /* lost, or out of order */
     fi;
     if
     :: acks!wanted
     :: true /* lost */
     fi
  od
}

/* This needs fairness. */
ltl drains { [] (len(frames) == LINK -> <> (len(frames) < LINK)) }
