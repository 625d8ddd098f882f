#!/bin/bash
./app 1
(cd / && "$OLDPWD/app" 20)
./app 300 | cat
