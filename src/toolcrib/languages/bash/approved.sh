#!/bin/sh
# Stands in for llm-functions' guards, whose question was put before the script started.
