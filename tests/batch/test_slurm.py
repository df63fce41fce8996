"""A generated script on a private one-node Slurm, which talks on 127.0.0.1. Needs root, a host
name with that address, and Debian's slurmctld, slurmd, slurm-client and munge."""
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from harness import SKIPPED, backward_error, main, random_matrix
from ranks_harness import RanksTest

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket,cred_expire=10
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
TmpFS={home}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 {hardware}
PartitionName=all Nodes=localhost Default=YES
"""
PATH = os.environ["PATH"] + ":/usr/sbin"


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


class RealSlurm(RanksTest):
    def ask(self, *words):
        return subprocess.run(words, env=self.env, capture_output=True, text=True, timeout=30,
                              check=True).stdout

    def start_daemon(self, *words):
        with open(self.home / f"{words[0]}.log", "w", encoding="utf-8") as log:
            daemon = subprocess.Popen(words, env=self.env, stdout=log, stderr=log)
        self.addCleanup(daemon.wait, 30)
        self.addCleanup(daemon.terminate)

    def wait_for(self, condition, seconds=60, pause=0.2):
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                logs = [*self.home.glob("*.log"), *Path().glob("slurm-*.out")]
                self.fail("\n".join(f"{log}:\n{log.read_text()[-1500:]}" for log in logs))
            time.sleep(pause)

    def cancel_jobs(self):
        self.ask("scancel", "--signal=KILL", "--partition=all")
        self.wait_for(lambda: not self.ask("squeue", "--noheader"))

    def setUp(self):
        super().setUp()
        home = self.home = Path("cluster").resolve()
        (home / "spool").mkdir(parents=True)
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("SLURM", "SBATCH"))}
        self.env.update(PATH=PATH, SLURM_CONF=str(home / "slurm.conf"))
        hardware = re.search(r"CPUs=.*", self.ask("slurmd", "-C"))[0]
        (home / "slurm.conf").write_text(
            CONFIGURATION.format(home=home, ports=free_ports(), hardware=hardware))
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        self.start_daemon("munged", "--foreground", "--force", f"--key-file={home}/key",
                          f"--socket={home}/munge.socket", f"--pid-file={home}/munged.pid",
                          f"--seed-file={home}/seed")
        self.wait_for((home / "munge.socket").exists)
        self.start_daemon("slurmctld", "-D", "-i")
        self.start_daemon("slurmd", "-D", "-N", "localhost")
        self.wait_for(lambda: "idle" in self.ask("sinfo", "--noheader"), 30)
        self.addCleanup(self.cancel_jobs)

    def test_a_signalled_job_resumes(self):
        a, b = random_matrix((3000, 3000)), random_matrix((3000,), seed=1)
        np.save("my A.npy", a)
        np.save("b.npy", b)
        reply = self.launch("batch --cores-per-node 2 --ranks-per-node 2 --submit -- solve --json "
                            "--panel 4 --checkpoint-every 0.2 -o x.npy", "my A.npy", "b.npy",
                            env=self.env).stdout
        job = re.search(r"batch job (\d+)", reply)[1]
        self.wait_for(Path("x.npy.checkpoint/checkpoint.json").exists, 30, pause=0.02)
        self.ask("scancel", "--signal=USR1", job)
        self.wait_for(lambda: re.search(r"JobState=PENDING(.|\n)*Restarts=1",
                                        self.ask("scontrol", "show", "job", job)), 30)
        self.assertFalse(Path("x.npy").exists())
        self.wait_for(lambda: not self.ask("squeue", "--noheader"))

        log = Path(f"slurm-{job}.out").read_text()
        print(log)
        summary = json.loads(re.search(r"^\{.*", log, re.M)[0])
        self.assertEqual(summary["resumed_step"], int(re.search(r"after step (\d+)", log)[1]))
        self.assertEqual((summary["ranks"], summary["workers"]), (2, 1))
        self.assertLess(backward_error(a, np.load("x.npy"), b), 1e-14)
        self.mpirun(["-np", "2", os.environ["TILEFLOW"], "solve", "my A.npy", "b.npy", "--panel",
                     "4", "-o", "whole.npy"])
        self.assertTrue(Path("x.npy").read_bytes() == Path("whole.npy").read_bytes())


# The daemons listen on the address of the host's name.
if (os.geteuid() != 0 or socket.gethostbyname(socket.gethostname()) != "127.0.0.1" or
        not all(shutil.which(name, path=PATH) for name in ("slurmctld", "slurmd", "sbatch", "munged"))):
    print(__doc__)
    sys.exit(SKIPPED)
main()
