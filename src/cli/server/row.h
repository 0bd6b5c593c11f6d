// One row of a query's result, read by column name.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

namespace lookup_etl::cli {

using Json = nlohmann::ordered_json;

// NULL reads as empty, zero or false; has() tells it apart.
class Row {
  public:
    explicit Row(Json values) : values_(std::move(values)) {}

    [[nodiscard]] bool has(const char* column) const { return !values_.at(column).is_null(); }
    [[nodiscard]] std::string text(const char* column) const { return get<std::string>(column); }
    [[nodiscard]] std::int64_t count(const char* column) const { return get<std::int64_t>(column); }
    [[nodiscard]] double real(const char* column) const { return get<double>(column); }
    [[nodiscard]] bool flag(const char* column) const { return get<bool>(column); }
    [[nodiscard]] std::vector<Row> rows(const char* column) const {
        return {values_.at(column).begin(), values_.at(column).end()};
    }
    [[nodiscard]] const Json& json() const { return values_; }

  private:
    template <typename Value>
    [[nodiscard]] Value get(const char* column) const {
        return has(column) ? values_.at(column).get<Value>() : Value{};
    }

    Json values_;
};

using Rows = std::vector<Row>;

inline Json as_json(const Rows& rows) {
    Json array = Json::array();
    for (const Row& row : rows) {
        array.push_back(row.json());
    }
    return array;
}

}  // namespace lookup_etl::cli
