#include "codec/templates/pattern_census.h"

#include "codec/templates/skeleton.h"
#include "codec/templates/template.h"

namespace sardine {

// A key with no skeleton is binary, or very long. Only its first word is kept, if that is text.
void write_key_outline(Bytes key, Buffer& outline) {
  Scratch skeleton;
  if (infer_skeleton(key, skeleton)) {
    Template(skeleton.view()).print_outline(outline);
    return;
  }
  if (const size_t colon = key.substr(0, kMaxPatternWordBytes).find(':'); colon != Bytes::npos) {
    write_key_outline(key.substr(0, colon), outline);
    outline.append(":");
  }
  outline.append("*");
}

}  // namespace sardine
