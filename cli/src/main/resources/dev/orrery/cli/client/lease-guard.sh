# Ends a session before a lease runs out. It is a process apart, so that it acts even if the JVM is killed or frozen.
# Times are in hundredths of a second of /proc/uptime.
#
#   $1, $2      how long before the deadline to send SIGTERM; the first deadline, at which it sends SIGKILL
#   input       "session PID;" once, answered with a line; "until DEADLINE;"; "stop 0;". Its end means stop soon.
#   exit status 0 once the session is empty; 3 if the deadline ended it
trap '' HUP INT QUIT TERM PIPE
grace=$1 deadline=$2 limit= session= line= open=1 termed= status=0

clock() {
  read -r now _ </proc/uptime
  now=$((10#${now/./}))
}

stop_within() {
  [[ -n $limit ]] && ((limit <= now + $1)) || limit=$((now + $1))
}

# Signals the command's process group, then any other group of its session. Succeeds if a process still lives.
sweep() {
  local file stat state group sid alive=1
  kill -s "$1" -- "-$session"
  for file in /proc/[0-9]*/stat; do
    stat=
    read -r -d '' stat <"$file"
    [[ $stat == *" $session "* ]] || continue
    read -r state _ group sid _ <<<"${stat##*) }"
    [[ $sid == "$session" && $state != Z ]] || continue
    alive=0
    [[ $group == "$session" ]] || kill -s "$1" "${stat%% *}"
  done
  return $alive
}

# A read that times out may have taken part of a line.
listen() {
  local part
  read -r -t "$1" part
  local result=$?
  line+=$part
  ((result > 128)) && return
  clock
  if ((result)); then
    open=
    stop_within "$grace"
  elif [[ $line =~ ^([a-z]+)\ ([0-9]{1,15})\;$ ]]; then
    case ${BASH_REMATCH[1]} in
      session) ((now < deadline - grace)) && session=${BASH_REMATCH[2]} && echo go ;;
      until) deadline=${BASH_REMATCH[2]} ;;
      stop) stop_within 1000 ;;
    esac
  fi
  line=
}

while :; do
  clock
  if [[ -z $termed ]] && ((now >= deadline - grace)); then
    status=3
    stop_within "$grace"
  fi
  if [[ -z $limit ]]; then
    wait=$((deadline - grace - now))
    printf -v wait '0.%02d' $((wait < 50 ? wait : 50))
    listen "$wait"
    continue
  fi
  [[ -n $session ]] || exit $status
  if ((now >= deadline || now >= limit)); then
    ((now < deadline)) || status=3
    sweep KILL || break
  elif [[ -z $termed ]]; then
    termed=1
    sweep TERM || break
    kill -s CONT -- "-$session"
  else
    sweep 0 || break
  fi
  if [[ -n $open ]]; then listen 0.02; else sleep 0.02; fi
done
# A process that was forked while the last sweep ran is in no list.
kill -s KILL -- "-$session"
exit $status
