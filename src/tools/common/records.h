/* SPDX-License-Identifier: MIT */

/* How the programs that draw for `mesa-sched verify` talk to it.
 *
 *    PROGRAM FILE SEED [--no-mipmaps] [--time] [--tame]
 *
 * Each answers on stdout with one record a line, and sends the driver's own output to stderr:
 *
 *    renderer TEXT, version TEXT
 *    skipped WHY, failed WHY, refused WHY, undrawn WHY      each ends the run
 *    message TEXT                                           from the driver's compiler
 *    output ROLE WRITTEN ELEMENT WIDTH CHANNELS BYTES NAME  that many bytes follow the line
 *    workload NAME                                          what can be timed
 *    drawn CLOCK
 *
 * With --time there are no outputs. It then takes requests from stdin, so that several processes
 * can take turns on the GPU:
 *
 *    WORKLOAD SIZE REPEATS      is answered by "seconds N"
 */

#ifndef TOOLS_RECORDS_H
#define TOOLS_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Fills what a draw may write. As a float, a colour, a depth or an integer, no shader is likely to.
 */
#define UNWRITTEN_BYTE  0x3d
#define UNWRITTEN_DEPTH (0x0101 * UNWRITTEN_BYTE / 65535.0f)

struct options {
   const char *path;
   uint64_t seed;
   bool is_flat; /* no texture has mipmaps */
   bool is_timed;
   bool is_tame; /* an input may steer a loop or index an array, so floats must be moderate */
};

enum output_role {
   OUTPUT_PIXELS,
   OUTPUT_VERTICES,
   OUTPUT_MEMORY,
};

struct output_label {
   const char *pass, *name;
   unsigned round;
   enum output_role role;
};

struct output_format {
   const char *element; /* as NumPy names it */
   unsigned width;      /* 0 if it is no picture */
   unsigned channels;
};

enum workload {
   WORKLOAD_VERTEX,
   WORKLOAD_FRAGMENT,
   WORKLOAD_COMPUTE,
   NUM_WORKLOADS,
};

struct timer {
   bool has[NUM_WORKLOADS];
   bool is_software;
   void *data;
   /* Loads one part of the GPU with about size * size invocations. */
   void (*prepare)(void *data, enum workload workload, int size);
   /* Returns when the GPU has finished, with the seconds by the GPU's clock if `has_own_clock`. */
   double (*run)(void *data, unsigned repeats);
   bool has_own_clock;
};

/* Takes over stdout. */
struct options open_records(int argc, char **argv);

_Noreturn void die(const char *problem);
void *allocate(size_t size);
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

__attribute__((format(printf, 1, 2))) void send_record(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

/* What a draw left in a buffer or a texture, and what was there. */
void send_output(const struct output_label *label, struct output_format format, const void *before,
                 const void *after, size_t size);
/* The same for a buffer. `float_sizes` gives each byte the size of the float that it is part of, or
 * 0, and may be NULL.
 */
void send_buffer(const struct output_label *label, const uint8_t *float_sizes,
                 const uint8_t *before, const uint8_t *after, size_t size);

/* Ends the drawing, and answers requests until stdin is closed. */
void serve_timing(const struct timer *timer);

#endif
