"""The scripts, run against stand-ins for the scheduler's commands; and a run inside a job."""
import csv
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from harness import BAD_INPUT, SYSTEM, backward_error, main, random_matrix
from ranks_harness import RanksTest, ranks

SRUN = 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"'


def directive(script, name):
    return re.search(f"^#SBATCH --{name}=(.*)$", script, re.M)[1]


class Scripts(RanksTest):
    def stand_ins(self, **programs):
        """An environment in which no real scheduler can be reached."""
        Path("bin").mkdir(exist_ok=True)
        for name in ("srun", "sbatch", "scontrol", "qsub"):
            path = Path("bin", name)
            path.write_text(f"#!/bin/sh\n{programs.get(name, 'exit 9')}\n")
            path.chmod(0o755)
        return dict(os.environ, PATH=f"{os.getcwd()}/bin:{os.environ['PATH']}")

    def summary(self, line, **options):
        return json.loads(self.launch("batch --json " + line, **options).stdout)

    def run_script(self, env, code=0, **variables):
        result = subprocess.run(["sh", "job.sh"], env=dict(env, **variables), capture_output=True,
                                errors="replace", timeout=60, check=False)
        self.assertEqual(result.returncode, code, result.stderr)
        return result.stderr

    def test_the_request_follows_the_problem(self):
        def request(options, size):
            return self.launch(f"batch --cores-per-node 8 {options} -- solve random:{size}").stdout
        script = request("--nodes 4 --ranks-per-node 2 --time 1-2", 100000)
        self.assertEqual([directive(script, name) for name in
                          ("nodes", "ntasks-per-node", "cpus-per-task", "time")],
                         ["4", "2", "4", "26:00:00"])
        self.assertTrue(1 < int(directive(script, "mem")[:-1]) * 2**20 / (3 * 8e10 / 4) < 1.3)
        self.assertGreater(directive(request("", 100000), "time"), directive(request("", 900), "time"))
        self.assertEqual(directive(request("--nodes 2", "90 --grid 4x4"), "ntasks-per-node"), "8")

    def test_names_stay_text(self):
        name = "a 'b' \"c\" $(touch d) `touch e` *\n#SBATCH --nodes=9\n\\ é.npy"
        a = random_matrix((30, 30))
        np.save(name, a)
        self.launch("batch -o job.sh -- solve -o", "x" + name, "--", name)
        self.run_script(self.stand_ins(srun=SRUN))
        self.assertLess(backward_error(a, np.load("x" + name), a.sum(axis=1)), 1e-14)
        self.assertEqual(set(os.listdir()), {name, "x" + name, "job.sh", "bin"})

    def test_requeues_only_after_progress(self):
        self.launch("batch -o job.sh -- lu random:9 --checkpoint c")
        env = self.stand_ins(srun="mkdir -p c; echo 1 > c/checkpoint.json; exit 75",
                             scontrol='echo "$@" >> asked')
        for _ in range(2):
            self.run_script(env, 75, SLURM_JOB_ID="12")
        self.assertEqual(Path("asked").read_text(), "requeue 12\n")

    def test_submit(self):
        env = self.stand_ins(sbatch='test -s "$1" && echo Submitted batch job 5')
        summary = self.launch("batch --submit -- inverse random:9", env=env).stdout
        self.assertIn("Submitted batch job 5", summary)
        self.launch("batch --submit --pbs -- inverse random:9", env=env, code=SYSTEM)

    def test_pbs(self):
        self.launch("batch --pbs --cores-per-node 1 --time 90 -o job.sh -- solve random:9 -o x.npy")
        self.assertRegex(Path("job.sh").read_text(), r"select=1:ncpus=1:(.|\n)*walltime=01:30:00")
        self.assertIn("#PBS -V\n", Path("job.sh").read_text())
        self.run_script(self.stand_ins())
        self.assert_close(np.load("x.npy"), np.ones(9))

    def test_a_sweep_is_an_array(self):
        self.launch("batch --nodes 2 -o job.sh -- sweep lu -n 8,9,10 --repeats 1 -o", "my table.csv")
        self.assertEqual(directive(Path("job.sh").read_text(), "array"), "1-2")
        for share in "21":
            self.assertFalse(Path("my table.csv").exists())
            self.run_script(self.stand_ins(), SLURM_ARRAY_TASK_ID=share)
        rows = csv.DictReader(Path("my table.csv").read_text().splitlines())
        self.assertEqual(sorted(int(row["n"]) for row in rows), [8, 9, 10])

    def run_array(self, shares, sizes):
        """Returns how many points were run."""
        self.launch(f"batch --nodes {shares} -o job.sh -- sweep lu -n {sizes} --repeats 1 -o t.csv")
        return sum(self.run_script(self.stand_ins(), SLURM_ARRAY_TASK_ID=str(share + 1)).count("left]")
                   for share in range(shares))

    def test_an_array_adds_to_the_table_and_repeats_nothing(self):
        self.launch("sweep lu -n 5,6 --repeats 1 -o t.csv")
        self.assertEqual(self.run_array(2, "6,8,9"), 2)
        self.assertEqual(self.run_array(3, "6,8,9,10"), 1)
        rows = csv.DictReader(Path("t.csv").read_text().splitlines())
        self.assertEqual(sorted(int(row["n"]) for row in rows), [5, 6, 8, 9, 10])
        Path("t.csv").write_text("1,2\n")
        self.refuse(BAD_INPUT, "not a sweep's table", "batch -- sweep lu -n 8 -o t.csv")
        self.run_script(self.stand_ins(), BAD_INPUT)
        self.assertEqual(Path("t.csv").read_text(), "1,2\n")

    def test_submit_spares_an_edited_script(self):
        Path("tileflow-lu.sh").write_text("mine")
        for _ in range(2):
            summary = self.summary("--submit -- lu random:9", env=self.stand_ins(sbatch=":"))
            self.assertEqual(summary["script"], "tileflow-lu-2.sh")
        self.assertEqual(Path("tileflow-lu.sh").read_text(), "mine")

    def test_dashes_as_a_value(self):
        self.launch("batch -o job.sh -- lu random:9 -o --")
        self.run_script(self.stand_ins(srun=SRUN))
        self.assertTrue(Path("--/lu.npy").exists())

    def test_notices(self):
        result = self.launch("batch --cores-per-node 9999 --nodes 4 -- solve random:9 --grid 2x2")
        self.assertIn(f"stops at {directive(result.stdout, 'cpus-per-task')} workers", result.stderr)
        result = self.launch("batch --cores-per-node 2 -- sweep lu -n 8 --ranks 1,8")
        self.assertIn("8 ranks will be oversubscribed", result.stderr)

    def test_cholesky_is_estimated_as_half_an_lu(self):
        lu, spd = (self.summary(f"--cores-per-node 1 -- solve random:999999 {option}")
                   ["estimated_seconds"] for option in ("", "--spd"))
        self.assertAlmostEqual(spd / lu, 0.5, delta=0.05)

    def test_cholesky_gets_a_checkpoint(self):
        for line in ("cholesky random:9", "solve random:9 --spd"):
            summary = self.summary(f"-- {line} -o x.npy")
            self.assertEqual(summary["checkpoint"], "x.npy.checkpoint")

    def test_commands_that_cannot_run(self):
        Path("full").mkdir()
        Path("full/other").touch()
        for line, reason in {
                "solve random:9 -o x.foo": "must end in", "convert random:9 x.foo": "must end in",
                "qr random:9 --q x.foo": "must end in", "solve random:9 random:8x1": "many rows",
                "gemm random:9x4 random:9x4": "many rows", "solve random:20x30": "square",
                "lu random:9 -o full": "not a saved", "lu random:9 --checkpoint-every abc": "seconds",
                "lu random:9 --checkpoint=": "name",
                "bench nope": "nope"}.items():
            self.refuse(BAD_INPUT, reason, "batch --time 5 -- " + line)
        self.refuse(SYSTEM, "No such file", "batch -- solve random:9 -o nodir/x.npy")
        for line in ("solve random:9 random:1x9", "gemm random:9x4 random:9x5 --transpose-a",
                     "lstsq random:9x4 random:4x2 --adjoint", "lu random:9 --checkpoint-every 5"):
            self.launch("batch -- " + line)

    def test_slips_show_at_once(self):
        for line, reason in {"-- solve missing.npy": "missing.npy", "-- solv a": "not a command",
                             "-- lu random:9 --tile x": "--tile", "--tile 8 -- lu a": "belongs",
                             "--time 1h -- lu random:9": "--time", "-- tune": "give --time",
                             "solve random:9 -o x.npy": "put --", "lu -o x -- random:9": "put --",
                             "--account a;b -- lu random:9": "letters",
                             "--nodes 3 -- lu random:9 --grid 2x2": "4 ranks"}.items():
            self.refuse(BAD_INPUT, reason, "batch " + line)


class InsideAJob(RanksTest):
    def test_memory_limit(self):
        env = dict(os.environ, SLURM_MEM_PER_NODE="200")
        self.refuse(SYSTEM, r"needs 0\.[45]\d GB.*Slurm job's limit is 0\.21 GB", "inverse random:4000",
                    env=env)
        self.succeed("inverse random:100", env=env)

    def test_workers_keep_to_the_grant(self):
        env = dict(os.environ, SLURM_CPUS_ON_NODE="1")
        self.assertEqual(self.succeed("lu random:400", env=env)["workers"], 1)

    def test_a_stalled_rank_is_reported(self):
        line = "lu random:2500 --panel 1 --checkpoint c --stall-report 0.1"
        with subprocess.Popen([os.environ["MPIRUN"], *ranks(2, line, shell=(
                "echo $$ > id$OMPI_COMM_WORLD_RANK"))], stderr=subprocess.PIPE, text=True) as run:
            while not Path("c").exists() and run.poll() is None:
                time.sleep(0.01)
            time.sleep(0.5)
            ids = [int(Path(f"id{rank}").read_text()) for rank in range(2)]
            os.kill(ids[1], signal.SIGSTOP)
            report = next(line for line in run.stderr if "rank 0 has" in line)
            os.kill(ids[1], signal.SIGKILL)
        self.assertRegex(report, r"waited .* for (.* (from|to) rank 1 \(.*step \d+|the other ranks)")


main()
