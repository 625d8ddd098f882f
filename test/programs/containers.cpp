// Templates, a lambda and a local class, which an optimiser inlines many levels deep.
#include <algorithm>
#include <cstdio>
#include <vector>

namespace shapes {
template <typename T> struct Box {
    T width, height;
    T area() const {
        return width * height;
    }
};
} // namespace shapes

template <typename T> __attribute__((noinline)) T largest(int count) {
    std::vector<shapes::Box<T>> boxes;
    for (int i = 0; i < count; i++)
        boxes.push_back({T(i * 7 % 13), T(i)});
    std::sort(boxes.begin(), boxes.end(),
              [](const auto &a, const auto &b) { return a.area() < b.area(); });
    return boxes.back().area();
}

int main(int argc, char **) {
    struct Printer {
        __attribute__((noinline)) static void print(double value) {
            std::printf("%g\n", value);
        }
    };
    Printer::print(largest<int>(argc * 20) + largest<double>(argc * 20));
}
