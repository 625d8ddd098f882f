// Calls functions with the ways of passing a value that C++ adds. test_args.py knows the values.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

volatile long sink;

namespace shop {

enum class Size : unsigned char { small, large = 200 };
struct Empty {};
struct Counted { // small, but passed by its address
    long number;
    ~Counted() {
        sink = number;
    }
};
struct Slice {
    const char *data;
    size_t size;
};
struct Base {
    int id = 3;
};

struct Till : Base {
    std::string owner = "Ada";
    APART int ring(int cents, Size size) {
        return id + cents + static_cast<int>(size);
    }
    APART std::string receipt(int line) const {
        return owner + std::to_string(line);
    }
};

APART size_t by_reference(const std::string &key, const int &n) {
    return key.size() + n;
}

APART size_t by_value(std::string key, int n) {
    return key.size() + n;
}

APART std::string_view view(int a, std::string_view key, int b) {
    sink = a + b;
    return {key.data() + 1, key.size() - 1};
}

APART void leave_in_registers(const char *first, const char *second) {
    asm volatile("" : : "r"(first), "r"(second));
}

APART size_t half_used(Slice key) {
    return 1000 * key.size;
}

APART Counted after_classes(Empty, int a, Counted counted, std::unique_ptr<int> owned, int b) {
    return {a + counted.number + *owned + b};
}

template <typename... Numbers> APART long pack(Numbers... numbers) {
    return (numbers + ...);
}

APART int throws(int n) {
    if (n > 1)
        throw std::runtime_error("too many");
    return n;
}

} // namespace shop

int main() {
    using namespace shop;
    Till till;
    sink = till.ring(250, Size::large);
    sink = till.receipt(4).size();
    sink = by_reference(std::string("nul\0inside", 10), 5);
    sink = by_value("longer than the buffer inside a string", 6);
    sink = view(1, std::string_view("keyboard", 3), 2).size();
    leave_in_registers("stale", "stale");
    sink = half_used({"half", 4});
    sink = after_classes({}, 1, {2}, std::make_unique<int>(3), 4).number;
    sink = pack(1, 2L, short(3));
    try {
        sink = throws(2);
    } catch (const std::exception &) {
        sink = throws(1);
    }
    std::puts("done");
}
