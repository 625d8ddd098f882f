// Prints and parses orders with some text in them, so that escaping it is a sizeable function.
#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

int main() {
    std::string note;
    for (int i = 0; i < 4; i++)
        note += "Leave the parcel at the \"side\" door. ";
    size_t size = 0;
    for (int round = 0; round < 30; round++) {
        nlohmann::json orders = nlohmann::json::array();
        for (int i = 0; i < 500; i++)
            orders.push_back({{"id", i}, {"price", i * 0.37}, {"note", note + std::to_string(i)}});
        size += nlohmann::json::parse(orders.dump(2)).size();
    }
    std::printf("%zu\n", size);
}
