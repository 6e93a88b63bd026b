"""A throw-away SLURM of two nodes on loopback. It needs root, and Debian's SLURM and munge."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

SYSTEM_CONFIG = Path("/etc/slurm/slurm.conf")
FIRST_PORT = 26817

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/finished_jobs.txt
MailProg=/bin/true
MpiDefault=none
# With no cgroups, memory is polled each second, and a job that is over its request is killed.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=DEFAULT CPUs=2 RealMemory=8000
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]}
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]}
PartitionName=main Nodes=n1,n2 Default=YES
"""


@contextmanager
def cluster(folder):
    """Gives the file in which SLURM lists the jobs that have ended."""
    # The daemons listen on whatever the host's name resolves to.
    assert socket.gethostbyname(socket.gethostname()).startswith("127."), "not a loopback host"
    assert not SYSTEM_CONFIG.exists(), f"this machine has its own {SYSTEM_CONFIG}"
    host, ports = socket.gethostname().split(".")[0], range(FIRST_PORT, FIRST_PORT + 3)
    (folder / "slurm.conf").write_text(CONFIG.format(host=host, ports=ports, folder=folder))

    with ExitStack() as undo:

        def start(name, *command):
            log = undo.enter_context((folder / f"{name}.log").open("w"))
            daemon = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            undo.callback(daemon.wait)
            undo.callback(daemon.terminate)

        # The variable SLURM_CONF would not reach the srun that Snakemake calls within a job.
        SYSTEM_CONFIG.unlink(missing_ok=True)  # a dead link, if a test was killed
        SYSTEM_CONFIG.symlink_to(folder / "slurm.conf")
        undo.callback(SYSTEM_CONFIG.unlink)
        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start(
            "munge", "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files
        )
        _wait_for("MUNGE:", "munge", "--no-input", f"--socket={folder}/munge.socket")
        start("controller", "slurmctld", "-D")
        for node in ("n1", "n2"):
            (folder / node).mkdir()
            start(node, "slurmd", "-D", "-N", node)
        _wait_for("idle 2", "sinfo", "--noheader", "--format=%T %D")
        undo.callback(subprocess.run, ["scancel", "--partition=main"])
        yield folder / "finished_jobs.txt"


def _wait_for(text, *command):
    for _ in range(300):
        if text in subprocess.run(command, capture_output=True, text=True).stdout:
            return
        time.sleep(0.2)
    raise TimeoutError(f"{command[0]} never said {text!r}")
