/* SPDX-License-Identifier: MIT */

/* The one place that gives the version. The command and the top meson.build read it too. */

#ifndef SCHED_VERSION_H
#define SCHED_VERSION_H

#define MESA_SCHED_VERSION "0.3.0"

/* Follows Mesa's own version in GL_VERSION and in Vulkan's driverInfo. */
#define MESA_SCHED_IDENTITY " (mesa-sched " MESA_SCHED_VERSION ")"

#endif
