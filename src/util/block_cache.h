/* SPDX-License-Identifier: MIT */

/* A thread's spare heap blocks, for ralloc.c alone.
 *
 * A compile frees thousands of small blocks at once and then asks for as many again. glibc keeps
 * seven of each size, and merges and splits the rest. Here they wait in a list for each size. Every
 * block is malloc()'s own, so any thread may keep it, and realloc() and free() take it as usual.
 */

#ifndef UTIL_BLOCK_CACHE_H
#define UTIL_BLOCK_CACHE_H

#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>

#include "c11/threads.h"
#include "util/macros.h"
#include "util/u_atomic.h"

/* Sizes are multiples of this. */
#define BLOCK_CACHE_STEP 8
/* Nearly all of a compile's blocks are smaller. */
#define BLOCK_CACHE_LARGEST 512
/* The most that a thread keeps: about what the front end frees after a typical shader. */
#define BLOCK_CACHE_BYTES (1024 * 1024)

struct block_cache {
   void *lists[BLOCK_CACHE_LARGEST / BLOCK_CACHE_STEP + 1]; /* linked by each block's first word */
   size_t room;                                             /* in bytes */
};

/* Only a pointer is the thread's own. All of libgallium's thread-local storage must fit in the few
 * hundred bytes that glibc has left when a program loads it, or the load fails.
 */
static struct block_cache block_cache_none;
static thread_local struct block_cache *block_cache = &block_cache_none;
static tss_t block_cache_key;
static int block_cache_has_key;

static void
block_cache_destroy(void *data)
{
   struct block_cache *cache = (struct block_cache *)data;
   if (cache == &block_cache_none)
      return;

   for (unsigned i = 0; i < ARRAY_SIZE(cache->lists); i++) {
      while (cache->lists[i]) {
         void *block = cache->lists[i];
         cache->lists[i] = *(void **)block;
         free(block);
      }
   }
   free(cache);
   block_cache = &block_cache_none;
}

/* The library may be unloaded before its threads end, and the key must not outlive its code. */
static void
block_cache_delete_key(void)
{
   p_atomic_set(&block_cache_has_key, false);
   tss_delete(block_cache_key);
   block_cache_destroy(block_cache);
}

/* Only a process with AddressSanitizer has this, and that must see every free(). */
extern void __asan_init(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

static void
block_cache_create_key(void)
{
   if (__asan_init || tss_create(&block_cache_key, block_cache_destroy) != thrd_success)
      return;
   p_atomic_set(&block_cache_has_key, true);
   if (atexit(block_cache_delete_key))
      block_cache_delete_key();
}

/* A full cache starts afresh, so that sizes which are no longer wanted do not keep it full. */
static ATTRIBUTE_NOINLINE void
block_cache_restart(void)
{
   static once_flag once = ONCE_FLAG_INIT;
   call_once(&once, block_cache_create_key);
   block_cache_destroy(block_cache);
   if (!p_atomic_read(&block_cache_has_key))
      return;

   struct block_cache *cache = (struct block_cache *)calloc(1, sizeof(*cache));
   if (tss_set(block_cache_key, cache) == thrd_success && cache) {
      cache->room = BLOCK_CACHE_BYTES;
      block_cache = cache;
   } else {
      free(cache);
   }
}

static inline void *
block_cache_alloc(size_t size)
{
   assert(size && size % BLOCK_CACHE_STEP == 0);
   if (size > BLOCK_CACHE_LARGEST)
      return malloc(size);

   struct block_cache *cache = block_cache;
   void *block = cache->lists[size / BLOCK_CACHE_STEP];
   if (!block)
      return malloc(size);
   cache->lists[size / BLOCK_CACHE_STEP] = *(void **)block;
   cache->room += size;
   return block;
}

/* `size` is the one that was asked for, or any that is over BLOCK_CACHE_LARGEST if that one is. */
static inline void
block_cache_free(void *block, size_t size)
{
   if (size <= BLOCK_CACHE_LARGEST) {
      struct block_cache *cache = block_cache;
      if (likely(size <= cache->room)) {
         *(void **)block = cache->lists[size / BLOCK_CACHE_STEP];
         cache->lists[size / BLOCK_CACHE_STEP] = block;
         cache->room -= size;
         return;
      }
      block_cache_restart();
   }
   free(block);
}

#endif
