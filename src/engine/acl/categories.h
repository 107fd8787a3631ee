// Defines the categories of commands that ACL rules can allow or forbid. Names are in lower case, without the leading
// '@'.
#pragma once

#include "engine/command_table.h"

namespace sardine::acl {

std::vector<Bytes> category_names();
bool is_category(Bytes name);
bool is_in_category(const ListedCommand& listed, Bytes name);

}  // namespace sardine::acl
