#!/bin/sh
set -e
cp $1 $1.bak
echo "saved $1.bak"
