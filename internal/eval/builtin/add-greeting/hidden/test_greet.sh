expect() {
	want=$1
	shift
	got=$(sh greet.sh "$@")
	if [ "$got" != "$want" ]; then
		echo "got: $got; want: $want"
		exit 1
	fi
}

expect "Hello, Ada!" Ada
expect "Hello, Grace Hopper!" "Grace Hopper"
expect "Hello, world!"
