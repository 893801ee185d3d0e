/* CLIENTS clients move coins between ACCOUNTS account servers, one coin at a time.
 * Rendezvous, in and out of atomic sequences.
 */

#ifndef CLIENTS
#define CLIENTS 2
#endif
#ifndef ACCOUNTS
#define ACCOUNTS 3
#endif
#ifndef COINS
#define COINS 2
#endif

mtype = { withdraw, deposit, granted, refused };

chan request[ACCOUNTS] = [0] of { mtype, byte };
chan reply[CLIENTS] = [0] of { mtype };

active [CLIENTS] proctype Client() {
  byte account;
  do
  :: atomic { select(account : 0 .. ACCOUNTS - 1) };
     request[account]!withdraw, _pid;
     if
     :: atomic { reply[_pid]?granted -> account = (account + 1) % ACCOUNTS };
        request[account]!deposit, _pid
     :: reply[_pid]?refused
     fi
  od
}

active [ACCOUNTS] proctype Account() {
  byte balance = COINS, client;
  do
  :: request[_pid - CLIENTS]?withdraw, client ->
     if
     :: atomic { balance > 0 -> balance--; reply[client]!granted }
     :: atomic { balance == 0 -> reply[client]!refused }
     fi;
     client = 0
  :: atomic {
       request[_pid - CLIENTS]?deposit, _ ->
       balance++;
       assert(balance <= ACCOUNTS * COINS)
     }
  od
}
