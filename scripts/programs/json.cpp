// Writes a document of records, reads it back, and prints it.
#include <iostream>
#include <sstream>

#include <json/json.h>

int main() {
  Json::Value records, again;
  for (int at = 0; at < 8000; at++) {
    Json::Value record;
    record["id"] = at * 7919;
    record["name"] = "caf\xc3\xa9 \"number\" " + std::to_string(at);
    for (int tag = 0; tag < at % 7; tag++) record["tags"].append(tag % 2 == 0);
    records.append(record);
  }
  std::istringstream text(Json::writeString(Json::StreamWriterBuilder(), records));
  text >> again;
  std::cout << again << '\n';
  return again != records;
}
