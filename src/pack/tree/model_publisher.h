#pragma once

#include <future>

#include "codec/learning/sample.h"
#include "pack/item.h"
#include "pack/tree/model_store.h"

namespace sardine::pack {

// Learns a model for each kind of key from what is written, and shares it with other processes. Stored values are never
// recoded, so the first model comes early, and better ones follow as the data grows or drifts.
class ModelPublisher {
 public:
  // Holds the current model and the training state for one kind of key.
  class Kind {
   public:
    explicit Kind(std::string name) : name_(std::move(name)) {}

    // Returns the model with which to code new values, or null if there is none yet.
    const StoredModel* model() const { return model_; }
    // Records a value's size before and after coding. If values come to compress clearly worse than they used to, a new
    // sample is started for the next model.
    void note_coded(size_t text_bytes, size_t coded_bytes);

   private:
    friend class ModelPublisher;

    std::string name_;
    const StoredModel* model_ = nullptr;
    std::unique_ptr<Sample> sample_;
    // This counts the bytes of the items that have been observed. It starts again from 0 when the data drifts.
    size_t seen_bytes_ = 0;
    size_t train_at_bytes_ = 0;  // The value of `seen_bytes_` at which the next training is due.
    // These are the sizes, before and after coding, of the values in the current window, which is a stretch of 4 MB of
    // values. A new window starts after each training, and whenever a window is full.
    size_t text_bytes_ = 0;
    size_t coded_bytes_ = 0;
    // This is the coded size over the text size in the first full window since the last training, or 0 until then.
    double usual_ratio_ = 0;
    // This is valid while a training is under way. Its result is null if no better model was found.
    std::future<std::unique_ptr<RowModel>> training_;
  };

  explicit ModelPublisher(ModelCatalogue& store) : store_(store) {}

  // Returns the key's kind, creating it if it is new. Past a limit on their number, new kinds share one Kind for rows
  // and one for strings. The reference is good for as long as the publisher exists.
  Kind& kind_of(Bytes key, bool is_row);
  // Offers an item that is being written to the kind's sample. A string is sampled as a row with one nameless field.
  static void observe(Kind& kind, const Item& item);
  // Starts the training that is due, and publishes the models whose training has finished. If a kind has no model yet,
  // it waits for that kind's training. Call it after observing a batch and before coding it.
  // With `awaits_training`, it waits for every training, and not only for a kind's first.
  void train_and_publish(bool awaits_training = false);

 private:
  void start_training(Kind& kind);

  ModelCatalogue& store_;
  std::map<std::string, Kind, std::less<>> kinds_;
  // kind_of() builds a kind's name here, so that the memory is reused.
  std::string name_;
};

}  // namespace sardine::pack
