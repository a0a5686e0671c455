# The far end's job that runs a command.

# _run DIR SHELL TAG INPUT OUTPUT ERRORS NEAREST FOLLOW runs the slot's .run file. The job
# lasts as long as the command's background processes, so that the .pid file names them.
# With FOLLOW, those that have left its process group count too.
_run() {
  _dir=$1 _follow=$8
  while [ "$7" = yes ] && [ ! -d "$_dir" ] && [ "$_dir" != "${_dir%/*}" ]; do _dir=${_dir%/*}; done
  cd "${_dir:-/}" || { _send fail "cannot enter the working directory $1"; return; }
  [ "$_dir" = "$1" ] || _send moved "${_dir:-/}"
  command -v "$2" || { _send fail "cannot start the shell: the far end has no $2"; return; }
  [ -f "$_at.run" ] || return
  _tag=$3 _job=_command
  case $4 in yes) _job="_feed | $_job" ;; no) _job="$_job </dev/null" ;; esac
  case $5 in yes) _job="_relay out | $_job"' >"$_at.out.pipe"' ;; esac
  case $6 in
  yes) _job="_relay err | $_job"' 4>"$_at.err.pipe"' ;;
  merged) _job="$_job 4>&1" ;;
  no) _job="$_job 4>/dev/null" ;;
  esac
  eval "$_job"
  read -r _leader <"$_at.pid" || return
  while { [ "$_follow" = yes ] || kill -0 "-$_leader"; } && _signal 0 "$_tag" "$_leader"; do sleep 2; done
  true >"$_at.pid"
}

# _end_all TAG LEADER asks the processes to end, and kills those that do not.
_end_all() {
  _signal TERM "$@" || return
  for _try in 1 2 3 4 5; do
    sleep 0.1
    _signal 0 "$@" || return
  done
  _kill "$@"
}

_feed() {
  exec 7<>"$_at.in"
  while _send ask in; read -r _order <&7 && [ "$_order" = more ]; do
    [ -f "$_at.data" ] || _send fail
    cat "$_at.data" || return
  done
}

# _relay drops what is no longer wanted, so that a background process neither
# blocks nor dies of a broken pipe.
_relay() { exec <"$_at.$1.pipe" >/dev/null; _pump "$1" || exec cat; }

# _command gives the command descriptor 4 for its errors, which so do not get
# this shell's words on a signal.
_command() {
  [ -n "$_setsid" ] || set -m
  (
    read -r _pid _rest </proc/self/stat || _pid=$(exec sh -c 'echo $PPID')
    echo "$_pid" >"$_at.pid" && [ ! -s "$_at.stop" ] && [ ! -e "$_own/closed" ] || exit
    exec 2>&4 4>&- 7>&- 8>&- 9>&-
    # At level 0, bash would take itself for a login over ssh, and read .bashrc.
    export PITH_CALL="$_tag" SHLVL=1
    . "$_at.run"
  )
  _code=$?
  if [ "$_follow" = yes ] && read -r _leader <"$_at.pid" && _signal 0 "$_tag" "$_leader"; then _send left; fi
  _send exit $_code
}
