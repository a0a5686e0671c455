#!/bin/sh
if [ ! -f "$1" ]; then
  echo "missing: $1" >&2
  exit 1
else
  echo "found: $1"
fi
