#include "codec/learning/learning_policy.h"

#include <gtest/gtest.h>

#include "codec/learning/edit_policy.h"

namespace sardine {
namespace {

constexpr size_t kFirstAttemptBytes = 32'000;
constexpr size_t kMegabyte = size_t{1} << 20;
constexpr uint64_t kUses = 1000;

void pause_writes(LearningPolicy& policy) {
  for (size_t tick = 0; tick < LearningPolicy::kQuietTicks; ++tick) policy.note_tick();
}

// Returns whether the survey leads to training.
bool survey(LearningPolicy& policy, size_t text_bytes, double ratio = 0.25, Bytes text = "some text") {
  policy.note_survey_begun();
  return policy.note_survey_ended({text_bytes, ratio, kUses, ByteHistogram(text)});
}

// Returns a policy whose model has been trained on a survey, and whose values have all been recoded.
LearningPolicy settled_on(size_t text_bytes) {
  LearningPolicy policy(kFirstAttemptBytes, /*is_eager=*/false);
  policy.note_write(text_bytes, text_bytes);
  policy.note_trained({.has_model = true, .ratio = 0.25});
  pause_writes(policy);
  survey(policy, text_bytes);
  policy.note_trained({.was_on_survey = true, .has_model = true, .ratio = 0.25});
  survey(policy, text_bytes);
  return policy;
}

TEST(LearningPolicy, TrainsOnEverLargerSamplesOfWritesUpToALimit) {
  LearningPolicy policy(kFirstAttemptBytes, false);
  std::vector<size_t> samples;
  while (policy.wants_write_sample()) {
    samples.push_back(policy.write_sample_bytes());
    policy.note_write(samples.back(), 0);
    policy.note_trained({.has_model = true});
  }
  EXPECT_EQ(samples, (std::vector{kFirstAttemptBytes, 12 * kFirstAttemptBytes, kMegabyte}));
}

TEST(LearningPolicy, SurveysTextThatWasStoredBeforeItBegan) {
  LearningPolicy policy(kFirstAttemptBytes, false);
  pause_writes(policy);
  EXPECT_FALSE(policy.wants_survey(0));
  policy.expect_stored_text();
  EXPECT_TRUE(policy.wants_survey(0));
  EXPECT_TRUE(survey(policy, kMegabyte));
}

TEST(LearningPolicy, WaitsLongerAfterATrainingThatFindsNothing) {
  LearningPolicy policy(kFirstAttemptBytes, false);
  policy.note_write(kFirstAttemptBytes, 0);
  policy.note_trained({.kept_model = true});
  policy.note_write(3 * kFirstAttemptBytes - 1, 0);
  pause_writes(policy);
  EXPECT_FALSE(policy.wants_write_sample() || policy.wants_survey(0));
  policy.note_write(1, 0);
  EXPECT_TRUE(policy.wants_write_sample());
}

TEST(LearningPolicy, AFirstModelIsCheckedAgainstAllTheDataOnceWritesPause) {
  LearningPolicy policy(kFirstAttemptBytes, false);
  policy.note_write(kFirstAttemptBytes, 0);
  policy.note_trained({.has_model = true});
  EXPECT_TRUE(policy.has_survey_pending(kUses));
  EXPECT_FALSE(policy.wants_survey(kUses));
  pause_writes(policy);
  EXPECT_TRUE(policy.wants_survey(kUses));
  EXPECT_TRUE(survey(policy, kFirstAttemptBytes));
  policy.note_trained({.was_on_survey = true, .has_model = true});
  EXPECT_TRUE(policy.is_recoding() && policy.wants_survey(kUses));
}

TEST(LearningPolicy, SettledDataIsLeftAloneUntilItChanges) {
  LearningPolicy policy = settled_on(16 * kMegabyte);
  EXPECT_FALSE(policy.is_recoding() || policy.has_survey_pending(kUses));
  EXPECT_TRUE(policy.wants_survey(kUses / 9));
  policy.note_write(kMegabyte, kMegabyte / 4);
  pause_writes(policy);
  EXPECT_FALSE(policy.wants_survey(kUses));
  policy.note_write(4, 1);
  pause_writes(policy);
  EXPECT_FALSE(policy.wants_survey(kUses));
  EXPECT_TRUE(policy.wants_survey(2 * kUses));
  policy.note_write(kMegabyte, kMegabyte / 3);
  pause_writes(policy);
  EXPECT_TRUE(policy.wants_survey(kUses));
}

TEST(LearningPolicy, WritesThatCodeBadlyAreSurveyedWithoutAPause) {
  LearningPolicy as_usual = settled_on(8 * kMegabyte);
  LearningPolicy drifting = as_usual;
  as_usual.note_write(2 * kMegabyte, kMegabyte / 2);
  drifting.note_write(2 * kMegabyte, 2 * kMegabyte);
  EXPECT_FALSE(as_usual.wants_survey(kUses));
  EXPECT_TRUE(drifting.wants_survey(kUses));
}

TEST(LearningPolicy, TrainsOnlyAfterGrowthShrinkingOrDrift) {
  const auto trains = [](size_t before, size_t after, double ratio, Bytes text = "some text") {
    LearningPolicy policy = settled_on(before);
    return survey(policy, after, ratio, text);
  };
  EXPECT_FALSE(trains(kMegabyte, 2 * kMegabyte, 0.26));
  EXPECT_TRUE(trains(kMegabyte, 3 * kMegabyte, 0.25));
  EXPECT_FALSE(trains(LearningPolicy::kFullyGrownBytes, 100 * kMegabyte, 0.25));
  EXPECT_TRUE(trains(kMegabyte, kMegabyte / 5, 0.25));
  EXPECT_TRUE(trains(kMegabyte, kMegabyte, 0.27));
  EXPECT_TRUE(trains(kMegabyte, kMegabyte, 0.25, "<other/>1"));
}

TEST(LearningPolicy, SurveysThatChangeNothingComeHalfAsOften) {
  LearningPolicy policy = settled_on(kMegabyte);
  for (const size_t expected_megabytes : {13, 25, 49}) {
    size_t megabytes = 0;
    for (; !policy.wants_survey(kUses); ++megabytes) policy.note_write(kMegabyte, kMegabyte / 4);
    EXPECT_EQ(megabytes, expected_megabytes);
    EXPECT_FALSE(survey(policy, kMegabyte));
  }
}

TEST(LearningPolicy, OnlyFalseAlarmsMakeItSlowerToNoticeWritesThatCodeBadly) {
  const auto bad_megabytes_until_survey = [](LearningPolicy& policy) {
    size_t megabytes = 0;
    for (; !policy.wants_survey(kUses); ++megabytes) policy.note_write(kMegabyte, kMegabyte);
    EXPECT_FALSE(survey(policy, 24 * kMegabyte));
    return megabytes;
  };
  LearningPolicy policy = settled_on(24 * kMegabyte);
  for (int routine_surveys = 0; routine_surveys < 6; ++routine_surveys) {
    while (!policy.wants_survey(kUses)) policy.note_write(kMegabyte, kMegabyte / 4);
    EXPECT_FALSE(survey(policy, 24 * kMegabyte));
  }
  for (const size_t expected_megabytes : {5, 9, 17}) EXPECT_EQ(bad_megabytes_until_survey(policy), expected_megabytes);
}

TEST(LearningPolicy, StartsOverWhenTheDataHasGone) {
  LearningPolicy policy = settled_on(kMegabyte);
  EXPECT_FALSE(policy.is_abandoned(1));
  EXPECT_TRUE(policy.is_abandoned(0));
  policy.start_over();
  policy.note_write(kFirstAttemptBytes, 0);
  EXPECT_TRUE(policy.wants_write_sample());
}

TEST(EditPolicy, WaitsForAPauseUnlessMemoryIsShort) {
  EditPolicy paused(/*is_eager=*/false);
  paused.note_edit(EditPolicy::kMinBytes);
  paused.note_second();
  EXPECT_FALSE(paused.wants_pass(100 * kMegabyte));
  EditPolicy cramped = paused;
  paused.note_second();
  cramped.set_headroom(0, kMegabyte);
  EXPECT_TRUE(paused.wants_pass(100 * kMegabyte) && cramped.wants_pass(100 * kMegabyte));
  paused.note_pass_begun();
  EXPECT_FALSE(paused.has_work());
}

}  // namespace
}  // namespace sardine
