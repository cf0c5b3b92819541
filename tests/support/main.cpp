// The exit status tells CTest when nothing could run, which GoogleTest's own does not.

#include <gtest/gtest.h>

int main(int argc, char** argv) {
  constexpr int kAllSkipped = 77;
  testing::InitGoogleTest(&argc, argv);
  if (const int status = RUN_ALL_TESTS(); status != 0 || GTEST_FLAG_GET(list_tests)) return status;
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (tests.test_to_run_count() == 0) return 1;  // the filter matches nothing
  return tests.successful_test_count() == 0 ? kAllSkipped : 0;
}
