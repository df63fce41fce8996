// The tasks and messages of a trace, as page.c wrote them. Times become seconds.

const NANOSECOND = 1e-9;

// One worker's tasks, in order of time.
class Lane {
    static FIELDS = ['wait', 'duration', 'label', 'step', 'row', 'column', 'flops', 'bytes', 'critical'];

    constructor(numbers) {
        this.numbers = numbers;
        this.count = numbers.length / Lane.FIELDS.length;
        this.starts = new Float64Array(this.count);
        this.ends = new Float64Array(this.count);
        for (let i = 0, now = 0; i < this.count; i++) {
            this.starts[i] = NANOSECOND * (now += this.field(i, 'wait'));
            this.ends[i] = NANOSECOND * (now += this.field(i, 'duration'));
        }
    }

    field(task, name) {
        return this.numbers[task * Lane.FIELDS.length + Lane.FIELDS.indexOf(name)];
    }

    firstEndingAfter(time) {
        let low = 0, high = this.count;
        while (low < high) {
            const middle = (low + high) >> 1;
            if (this.ends[middle] > time) high = middle;
            else low = middle + 1;
        }
        return low;
    }
}

function unpackTimeline({labels, lanes, messages}) {
    return {
        labels,
        lanes: lanes.map(numbers => new Lane(numbers)),
        messages: messages.map(([sent, received, from, to, label, bytes]) =>
            ({sent: NANOSECOND * sent, received: NANOSECOND * received, from, to, label, bytes})),
    };
}

function describeTask(timeline, lane, task) {
    const field = name => lane.field(task, name);
    const {kind, phase, activity} = timeline.labels[field('label')];
    const seconds = NANOSECOND * field('duration');
    const rate = field('flops') > 0 && seconds > 0 ? `, ${figures(1e-9 * field('flops') / seconds)} GFLOP/s` : '';
    return [`${kind} (${phase}: ${activity})`,
            `step ${field('step')}, tile (${field('row')}, ${field('column')})`,
            `${timeText(seconds)} from ${timeText(lane.starts[task])}${rate}`,
            `${bytesText(field('bytes'))} of operands`,
            ...field('critical') ? ['on the critical path'] : []].join('\n');
}

function describeMessage(trace, timeline, {sent, received, from, to, label, bytes}) {
    const {phase, activity} = timeline.labels[label];
    return [`message (${phase}: ${activity})`,
            `${bytesText(bytes)} from rank ${trace.utilization[from].rank} to ${trace.utilization[to].rank}`,
            `${timeText(received - sent)} from ${timeText(sent)}`].join('\n');
}

// The longest activities of all traces get the colours, so that traces side by side agree.
function activityColours(traces) {
    const groups = groupBy(traces.flatMap(trace => longestFirst(trace.phases)), row => row.activity);
    const totals = [...groups].map(([name, rows]) => [name, sum(rows.map(row => row.seconds))]);
    totals.sort((a, b) => b[1] - a[1]);
    return new Map(totals.slice(0, PALETTE.length).map(([name], i) => [name, PALETTE[i]]));
}
