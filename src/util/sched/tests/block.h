/* SPDX-License-Identifier: MIT */

/* Builds small graphs for the engine's tests. */

#ifndef SCHED_TESTS_BLOCK_H
#define SCHED_TESTS_BLOCK_H

#include <functional>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "sched/pressure.h"
#include "sched/solve.h"

using Order = std::vector<uint32_t>;

inline void
every_policy(void *, sched_search *search)
{
   for (int policy = SCHED_POLICY_SOURCE; policy < SCHED_POLICY_RANDOM; policy++)
      sched_try_policy(search, (sched_policy)policy);
}

class Block {
public:
   explicit Block(sched_policy policy = SCHED_POLICY_BEST)
   {
      run.policy = policy;
      builder = sched_builder_create(mem_ctx, &run);
   }
   Block(const Block &) = delete;
   ~Block()
   {
      ralloc_free(mem_ctx);
   }

   /* A one-cycle node that reads its operands' results. Node n's result is value n. */
   uint32_t op(const Order &operands = {}, uint32_t size = 1, uint32_t latency = 1,
               uint32_t flags = 0)
   {
      const uint32_t node = sched_add_node(builder, 1, 1, flags);
      sched_touch(builder, node, sched_add_value(builder, size, 0));
      latencies.push_back(latency);
      for (const uint32_t operand : operands) {
         sched_add_dep(builder, operand, node, latencies[operand]);
         sched_touch(builder, node, operand);
      }
      return node;
   }

   /* Anything the interface allows: any cycles, tails and flags, edges against the order of
    * addition, and values with several writers.
    */
   void randomise(uint32_t seed, uint32_t count)
   {
      std::mt19937 generator(seed);
      const auto below = [&](uint32_t limit) { return (uint32_t)(generator() % limit); };
      Order hidden;
      for (uint32_t i = 0; i < count; i++) {
         const uint32_t cycles = below(4) ? 1 : below(3), tail = below(5);
         sched_add_node(builder, cycles, tail, below(8) ? 0 : below(16));
         const uint32_t size = 1 + below(3);
         sched_add_value(builder, size, below(5) ? 0 : below(4));
         hidden.insert(hidden.end() - (i && seed % 2 ? below(2) : 0), i);
      }
      for (uint32_t i = 0; i < count; i++) {
         sched_touch(builder, hidden[i], hidden[i]);
         for (uint32_t edges = i ? below(3) : 0; edges > 0; edges--) {
            const uint32_t pred = hidden[i - 1 - below(std::min(i, 40u))];
            sched_add_dep(builder, pred, hidden[i], below(6));
            if (below(4))
               sched_touch(builder, hidden[i], pred);
         }
         if (!below(6))
            sched_touch(builder, hidden[i], below(count));
      }
   }

   const sched_graph *graph()
   {
      return frozen ? frozen : frozen = sched_freeze(builder);
   }

   sched_problem problem(uint32_t limit = SCHED_NONE)
   {
      sched_problem result = {};
      result.graph = graph();
      result.pressure_limit = limit;
      result.plan = every_policy;
      return result;
   }

   Order by(sched_policy policy, uint32_t limit = SCHED_NONE, uint64_t seed = 0)
   {
      sched_lister lister = {mem_ctx, graph(), nullptr, limit, seed};
      Order order(graph()->node_count);
      sched_list_by_policy(&lister, policy, order.data(), nullptr);
      return order;
   }

   Order order_of(const sched_result &result)
   {
      return Order(result.order, result.order + graph()->node_count);
   }

   uint32_t length(const Order &order)
   {
      return sched_order_length(graph(), nullptr, order.data(), nullptr);
   }

   uint32_t pressure(const Order &order)
   {
      return sched_order_pressure(graph(), order.data(), nullptr);
   }

   void for_every_legal_order(const std::function<void(const Order &)> &visit)
   {
      Order order;
      extend(order, 0, visit);
   }

   void *mem_ctx = ralloc_context(nullptr);
   sched_run run = {};
   sched_builder *builder;

private:
   void extend(Order &order, uint32_t issued, const std::function<void(const Order &)> &visit)
   {
      if (order.size() == graph()->node_count)
         visit(order);
      for (uint32_t node = 0; node < graph()->node_count; node++) {
         bool ready = !(issued >> node & 1);
         sched_foreach_pred (edge, graph(), node)
            ready &= issued >> edge->node & 1;
         if (ready) {
            order.push_back(node);
            extend(order, issued | 1u << node, visit);
            order.pop_back();
         }
      }
   }

   const sched_graph *frozen = nullptr;
   Order latencies;
};

#endif
