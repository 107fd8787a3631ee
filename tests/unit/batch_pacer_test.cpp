#include "transport/batch_pacer.h"

#include <gtest/gtest.h>

#include <vector>

namespace sardine::testing {
namespace {

// Returns how many naps a tenth of a second of reads causes, if they come this often from these clients in turn.
size_t naps_for(size_t client_count, uint64_t ns_between_reads) {
  BatchPacer pacer;
  std::vector<uint64_t> clients(client_count);
  size_t naps = 0;
  size_t naps_in_a_row = 0;
  for (uint64_t read = 0; read * ns_between_reads < 100 * BatchPacer::kPeriodNs; ++read) {
    pacer.note_read(clients[read % client_count]);
    const bool has_napped = pacer.should_nap(10 * BatchPacer::kPeriodNs + read * ns_between_reads);
    naps += has_napped ? 1 : 0;
    naps_in_a_row = has_napped ? naps_in_a_row + 1 : 0;
    EXPECT_LE(naps_in_a_row, BatchPacer::kMaxNapsPerBatch);
  }
  return naps;
}

TEST(BatchPacer, NapsOnlyWhileManyClientsAreBusy) {
  EXPECT_GT(naps_for(50, 8'000), 0U);
  EXPECT_EQ(naps_for(4, 8'000), 0U);
  EXPECT_EQ(naps_for(500, 50'000), 0U);
}

}  // namespace
}  // namespace sardine::testing
