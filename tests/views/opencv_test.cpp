#include "gpupca/opencv.hpp"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

namespace {

TEST(OpenCv, AViewHasTheEntriesOfEveryDepthAndChannel) {
  cv::Mat bytes(6, 5, CV_8UC3);
  cv::randu(bytes, 0, 128);
  const cv::Rect window(1, 2, 3, 4);  // its rows have gaps between them
  for (const int depth : {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_16F, CV_32F, CV_64F}) {
    cv::Mat converted;
    bytes.convertTo(converted, depth);
    const gpupca::MatrixView view = gpupca::view(converted(window));
    ASSERT_EQ(view.rows, 4);
    ASSERT_EQ(view.cols, 9);
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 9; ++j)
        EXPECT_EQ(view(i, j), bytes(window).at<cv::Vec3b>(i, j / 3)[j % 3]);
    }
  }
}

TEST(OpenCv, ResultsMapBackWithoutACopy) {
  cv::Mat data(20, 2, CV_8UC3);
  cv::randu(data, 0, 255);
  const gpupca::Model model = gpupca::fit({}, gpupca::view(data));
  gpupca::Matrix scores = model.transform(gpupca::view(data));
  const cv::Mat mapped = gpupca::as_mat(scores);
  EXPECT_EQ(mapped.data, scores.view().data);
  cv::Mat rebuilt(20, 2, CV_32FC3);
  model.inverse_transform(gpupca::view(mapped), gpupca::mutable_view(rebuilt));
  rebuilt.convertTo(rebuilt, CV_8U);
  EXPECT_EQ(cv::norm(rebuilt, data), 0);
}

TEST(OpenCv, OtherMatricesAreRefused) {
  EXPECT_TRUE(gpupca::view(cv::Mat()).empty());
  EXPECT_THROW(gpupca::view(cv::Mat(std::vector{2, 2, 2}, CV_8U)), gpupca::InputError);
}

}  // namespace
