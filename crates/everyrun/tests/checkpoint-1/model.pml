chan pipe = [1] of { byte };
short sent, taken;

active proctype Sender() {
  byte spare;
  do
  :: pipe!spare; spare = 1 - spare; sent = (sent + 1) % 300
  od
}

active proctype Receiver() {
  byte got;
  do
  :: pipe?got; assert(got < 2 && sent + taken < 600); taken = (taken + 1) % 300
  od
}
