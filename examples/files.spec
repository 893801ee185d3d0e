# For files.jsonl, which breaks the first of these.
let is_open(f, mode) = not close(f) since open(f, mode)

property writes-need-open: forall f: always (write(f) -> is_open(f, "w"))
property closed-in-time: forall f: always (open(f, _) -> eventually within 100 close(f))
property small-writes: always not (write and bytes > 4096)
