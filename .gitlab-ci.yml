# SPDX-License-Identifier: MIT

stages: [test, measure, report]

variables:
  XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  # A directory of .shader_test files. A project with a large corpus points this at it.
  CORPUS: shaders

default:
  image: debian:12
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.cache/mesa-sched]
  before_script:
    - apt-get update -q && apt-get install -qy --no-install-recommends python3

test:
  stage: test
  script:
    - bin/mesa-sched test

portability:
  stage: test
  script:
    - bin/mesa-sched test --only portability

vulkan:
  stage: test
  script:
    - bin/mesa-sched test --only vulkan

narrowing:
  stage: test
  script:
    - bin/mesa-sched test --only narrowing

newer-mesa:
  stage: test
  script:
    - bin/mesa-sched test --mesa 26.1.6

compare:
  stage: measure
  parallel: 4
  script:
    - bin/mesa-sched compare --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --keep logs "$CORPUS"
  artifacts:
    when: always
    paths: [logs]

report:
  stage: report
  when: always
  script:
    - bin/mesa-sched report --html report.html logs/stock logs/ours
  artifacts:
    when: always
    paths: [report.html]
