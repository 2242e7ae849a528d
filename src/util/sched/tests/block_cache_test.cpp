/* SPDX-License-Identifier: MIT */

/* util/block_cache.h, through ralloc. */

#include <malloc.h>

#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "util/ralloc.h"

static void
allocate_and_free(unsigned count)
{
   void *parent = ralloc_context(NULL);
   for (unsigned i = 0; i < count; i++)
      ralloc_size(parent, i % 400);
   ralloc_free(parent);
}

TEST(BlockCache, ABlockThatHasShrunkIsNotGivenOutAtItsOldSize)
{
   allocate_and_free(1);
   void *parent = ralloc_context(NULL);
   for (unsigned size = 0; size < 600; size += 8) {
      ralloc_free(reralloc_size(parent, ralloc_size(parent, size), size / 4));
      const std::vector<char *> blocks = {(char *)rzalloc_size(parent, size),
                                          (char *)rzalloc_size(parent, size / 2),
                                          (char *)rzalloc_size(parent, size / 4)};
      memset(blocks[0], 1, size);
      EXPECT_EQ(std::vector<char>(blocks[1], blocks[1] + size / 2), std::vector<char>(size / 2));
      for (char *block : blocks)
         EXPECT_EQ(ralloc_parent(block), parent);
   }
   ralloc_free(parent);
}

#ifdef __GLIBC__
TEST(BlockCache, AThreadKeepsLittleAndLeavesNothing)
{
   const auto on_a_thread = [](unsigned count) { std::thread(allocate_and_free, count).join(); };
   on_a_thread(1);
   const size_t before = mallinfo2().uordblks;
   for (unsigned i = 0; i < 50; i++)
      on_a_thread(500);
   EXPECT_LE(mallinfo2().uordblks, before + 32 * 1024);

   allocate_and_free(50000);
   EXPECT_LE(mallinfo2().uordblks, before + 2 * 1024 * 1024);
}
#endif
