# The far end of a link, in POSIX shell. It has these processes:
#
#   the supervisor  waits for the dispatcher to end, and then cleans up
#   the dispatcher  runs what pith sends; nothing that it runs may block
#   a worker        runs the jobs of one slot, one after another
#
# and these descriptors: 9 leads to pith, 8 is the lock on 9, 7 brings orders,
# and 6 names the slots that need a worker.
#
# Pith sets $_id, $_end and $_mark. Names start with "_" to spare the variables
# that commands inherit.

_fail() { printf '%s\n' "$1" >&2; exit 1; }

# _locate names the link's folders. The one for its own small files is in memory
# if it can be, and so is writable in a pod with a read-only root.
_locate() {
  _temp=${TMPDIR:-/tmp}
  _temp=${_temp%/}/pith-$_id
  if [ -d /dev/shm ] && [ -w /dev/shm ]; then _own=/dev/shm/.pith-$_id; else _own=${_temp%/*}/.pith-$_id; fi
}

_supervise() {
  for _tool in cat dd grep ls mkdir mkfifo rm sleep; do
    command -v "$_tool" >/dev/null || _fail "the far end has no $_tool on its PATH"
  done
  _locate
  mkdir -m 700 "$_own" && mkfifo "$_own/lock" || exit
  exec 9>&1 8<>"$_own/lock" 3<&0 2>/dev/null
  echo >&8
  printf %s "$_end"
  { trap : HUP INT PIPE TERM; sh <&3 3<&-; _clean_up; } | _spawn 6<&0 3<&- </dev/null >/dev/null
  exit
}

# _spawn starts workers as the stages of an ever longer pipeline. With "&", all
# commands would ignore INT and QUIT, which most shells cannot undo.
_spawn() { read -r _slot <&6 && _work >/dev/null | _spawn; }

_work() {
  _at=$_own/$_slot _setsid=$(command -v setsid)
  exec 7<>"$_at.work" 6<&-
  while :; do
    (. "$_at.job")
    _send done
    read -r _order <&7 || exit
  done
}

_clean_up() {
  trap '' HUP INT PIPE TERM
  true >"$_own/closed"
  _leaders=
  for _file in "$_own"/*.pid; do read -r _pid <"$_file" && _leaders="$_leaders $_pid"; done
  if _signal TERM "$_id:" $_leaders; then
    for _try in 1 2 3 4 5; do
      sleep 0.1
      _signal 0 "$_id:" $_leaders || break
    done
    _kill "$_id:" $_leaders
  fi
  rm -rf "$_own" "$_temp"
  kill -KILL -$$
}

# _signal SIGNAL TAG LEADER... signals the leaders' groups and, where /proc lists
# them, their sessions and the daemons that carry the tag. It fails if there are none.
_signal() {
  _name=$1 _tag=$2 _found=1 _sessions=none
  shift 2
  if [ ! -e /proc/self/environ ]; then
    for _pid do kill "-$_name" "-$_pid" && _found=0; done
    return $_found
  fi
  for _pid do _sessions="$_sessions|$_pid"; done
  for _file in $(
    export LC_ALL=C
    grep -lE "^($_sessions) .*[)] [^Z] |[)] [^Z] [0-9]+ [0-9]+ ($_sessions) |[)] [^Z] [0-9]+ ($_sessions) " /proc/[0-9]*/stat
    grep -l "PITH_CALL=$_tag" /proc/[0-9]*/environ # With -F, some builds of BusyBox stop at the first NUL.
  ); do
    _file=${_file#/proc/}
    case " $* " in *" +${_file%/*} "*) continue ;; esac
    set -- "$@" "+${_file%/*}" # A second TERM would tell many programs not to tidy up.
    kill "-$_name" "${_file%/*}" && _found=0
  done
  return $_found
}

# _kill TAG LEADER... repeats, since a process may fork while it is sought.
_kill() { for _try in 1 2 3 4 5 6 7 8; do _signal KILL "$@" || break; done; }

# What pith asks of the dispatcher.

_hello() {
  _locate
  _slot=0
  _send ok "$(command -v bash || echo sh)
$_temp
$HOME"
}

# _put and _add NAME FORMAT fill a file, which is removed if it is not whole.
_put() { [ -d "$_own" ] || exit; printf "$2" >"$_own/$1" || rm -f "$_own/$1"; }
_add() { [ -f "$_own/$1" ] && printf "$2" >>"$_own/$1" || rm -f "$_own/$1"; }

# _order NAME WORD opens the pipe both ways, so as not to wait for a reader.
_order() { echo "$2" 1<>"$_own/$1"; }

_hire() {
  mkfifo "$_own/$1.work" "$_own/$1.in" "$_own/$1.out" "$_own/$1.err" "$_own/$1.out.pipe" "$_own/$1.err.pipe" || exit
  echo "$1"
}

# _confirm SLOT [COMMAND...] runs what may block in the background, and then says so.
_confirm() {
  [ -d "$_own" ] || exit
  _slot=$1
  shift
  { "$@"; _send confirmed; } &
  jobs >/dev/null # This forgets those that have ended.
}

# _mark_output follows what a command has written with the mark. That tells pith
# when it has all of it, although a background process keeps the pipes open.
_mark_output() { for _name in out err; do printf "\\036$_mark" 1<>"$_own/$_slot.$_name.pipe"; done; }

# _stop SLOT TAG COMMAND... gives COMMAND the tag and the leader of a slot's
# command. One that has no leader yet finds the file, and does not start.
_stop() {
  echo >"$_own/$1.stop"
  _tag=$2
  read -r _pid <"$_own/$1.pid" || _pid=
  shift 2
  "$@" "$_tag" $_pid
}

# Frames.

_lock() { until read -r _token <&8; do :; done; }

_send() {
  _lock
  printf '%s %s\n%s%s' "$_slot" "$1" "$2" "$_end" >&9
  echo >&8
}

# _pump STREAM sends its input. It asks for more half way through each 16 chunks,
# so that a reader who pauses holds up only this stream.
_pump() {
  exec 7<>"$_at.$1"
  _chunk=$_at.$1.chunk _count=0
  while LC_ALL=C dd bs=65536 count=1 >"$_chunk" 2>"$_chunk.log"; do
    [ -s "$_chunk" ] || { _send end "$1"; return; }
    _lock
    { printf '%s %s\n' "$_slot" "$1"; cat "$_chunk"; printf %s "$_end"; } >&9
    echo >&8
    _count=$((_count % 16 + 1))
    case $_count in
    8) _send ask "$1" ;;
    16) read -r _order <&7 && [ "$_order" = more ] || return 1 ;;
    esac
  done
  _send fail "$(grep : "$_chunk.log")"
  return 1
}
