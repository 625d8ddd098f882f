import java.io.FileInputStream;
import java.io.IOException;

/** Grows and walks search trees, and keeps some of them, so that the collector has copying to do. */
public class Forest {
    static final class Node {
        final int key;
        Node left, right;

        Node(int key) {
            this.key = key;
        }
    }

    static Node grow(int low, int high) {
        if (low >= high)
            return null;
        int middle = (low + high) >>> 1;
        Node node = new Node(middle);
        node.left = grow(low, middle);
        node.right = grow(middle + 1, high);
        return node;
    }

    static long weigh(Node node) {
        return node == null ? 0 : node.key + weigh(node.left) + weigh(node.right);
    }

    static native long polish(int strokes);

    /** This thread's, in user code. The management API would start far more of the JVM. */
    static long cpuMilliseconds() throws IOException {
        try (FileInputStream stat = new FileInputStream("/proc/thread-self/stat")) {
            byte[] bytes = new byte[1024];
            return 10 * Long.parseLong(new String(bytes, 0, stat.read(bytes)).split(" ")[13]);
        }
    }

    /**
     * Arguments: the number of trees, and optionally a JNI library that defines polish(). With
     * -Dcpu.ms=N it plants more, which it does not count, until it has used that much CPU time.
     */
    public static void main(String[] arguments) throws IOException {
        int trees = Integer.parseInt(arguments[0]);
        Node[] kept = new Node[32];
        long weight = 0;
        System.out.println("planting");
        for (int i = 0; i < trees; i++) {
            kept[i % kept.length] = grow(0, 1 << 16);
            weight += weigh(kept[i % kept.length]);
        }
        System.out.println(weight);
        while (cpuMilliseconds() < Long.getLong("cpu.ms", 0)) {
            for (int i = 0; i < kept.length; i += 2)
                weigh(kept[i] = grow(0, 1 << 16));
        }
        if (arguments.length > 1) {
            System.load(arguments[1]);
            for (int i = 0; i < trees; i++)
                polish(7);
        }
    }
}
