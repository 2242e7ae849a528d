# SPDX-License-Identifier: MIT
# Read at each login. The Vulkan manifests of some systems give Mesa's drivers by their whole paths, which
# `mesa-sched-run --enable` cannot reach through the dynamic linker.
if [ -r /etc/ld.so.conf.d/00-mesa-sched.conf ] && [ -d "$(cat /etc/ld.so.conf.d/00-mesa-sched.conf)" ]; then
  export VK_DRIVER_FILES=/usr/lib/mesa-sched/ours/broadcom_icd.json:/usr/lib/mesa-sched/ours/freedreno_icd.json
fi
