/* SPDX-License-Identifier: MIT */

/* The driconf option mesa_sched_policy.
 *
 * It is read apart from a driver's own options, because some drivers have none, and others read
 * theirs only after they have opened their shader cache. It is inline because Mesa's util library
 * does not link the driconf parser.
 */

#ifndef SCHED_DRICONF_H
#define SCHED_DRICONF_H

#include "sched/options.h"
#include "util/driconf.h"
#include "util/macros.h"
#include "util/xmlconfig.h"

/* Call before anything is compiled or cached. OpenGL knows no application or engine: pass NULL. */
static inline void
sched_read_driconf(const char *driver, const char *application, uint32_t application_version,
                   const char *engine, uint32_t engine_version)
{
   const driOptionDescription declared[] = {
      /* clang-format off */
      DRI_CONF_SECTION_PERFORMANCE
         DRI_CONF_OPT_S_NODEF(mesa_sched_policy, "The instruction schedulers, as MESA_SCHED_POLICY")
      DRI_CONF_SECTION_END
      /* clang-format on */
   };
   driOptionCache defaults, values;

   driParseOptionInfo(&defaults, declared, ARRAY_SIZE(declared));
   driParseConfigFiles(&values, &defaults, 0, driver, NULL, NULL, application, application_version,
                       engine, engine_version);
   sched_options_set_application_policy(driQueryOptionstr(&values, "mesa_sched_policy"));
   driDestroyOptionCache(&values);
   driDestroyOptionInfo(&defaults);
}

#endif
