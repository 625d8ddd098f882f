// Grows and walks search trees, and keeps some of them, so that the collector has copying to do.
function grow(low, high) {
    if (low >= high)
        return null;
    const key = (low + high) >>> 1;
    return {key, left: grow(low, key), right: grow(key + 1, high)};
}

function weigh(node) {
    return node === null ? 0 : node.key + weigh(node.left) + weigh(node.right);
}

const kept = new Array(32);
let weight = 0;
for (let i = 0; i < Number(process.argv[2]); i++) {
    kept[i % kept.length] = grow(0, 1 << 16);
    weight += weigh(kept[i % kept.length]);
}
console.log(weight);

// However fast the machine is, each function runs for long enough to be sampled.
function repeatUntil(cpuMicroseconds, action) {
    for (let i = 0; process.cpuUsage().user < cpuMicroseconds; i++)
        action(i % kept.length);
}
repeatUntil(500000, (i) => kept[i] = grow(0, 1 << 16));
repeatUntil(process.cpuUsage().user + 100000, () => weigh(kept[0]));
if (process.argv[3] === "die")
    process.kill(process.pid, "SIGKILL");
