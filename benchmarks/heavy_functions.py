"""Search, and the functions that read the chain or have no route: what a cold run costs, for sizing them."""

import json
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.functions import event, lambda_environment, probe
from benchmarks.measuring import Row
from errandry_core.adapters import minilm_files
from errandry_core.adapters.kms import KmsSigner
from errandry_core.ports.store import Delete, Key
from errandry_core.treasury.opening import open_treasury
from errandry_local import template
from errandry_local.aws_backing import AwsBacking
from errandry_local.practice_chain import PracticeChain
from tests.support import chains, emulators
from tests.support.world import SENDER, open_world

ROUNDS, BACKLOG = 5, 100


def move_to_the_chain(world, anvil_url, signer):
    """The embedded stack only has a key file, and these functions must share its treasury."""
    stack, practice = world.stack, PracticeChain(chains.Meddled(anvil_url))
    stack.store.commit([Delete(Key("PLAY_MONEY"), None)])
    settings = replace(stack.services.settings, play_money=False)
    stack.services = replace(stack.services, settings=settings, chain=lambda: practice.chain, signer=signer)
    stack.treasury, world.practice, world.is_anvil = open_treasury(stack.services), practice, True
    practice.give_gas(world.treasury)


def cases(world):
    """Each makes the work that its function is to find, and gives the event."""
    owner = world.payee(10_000)
    wallet = world.bound(owner, 10_000)

    def deposits():
        for _ in range(BACKLOG):
            wallet.pay(world.treasury, chains.USD)
        world.mine()

    def report():
        tx_hash = wallet.pay(world.treasury, chains.USD)
        world.mine()
        return event("POST /api/v1/agents/deposit/usdc", owner.token, {"tx_hash": tx_hash})

    def payouts():
        world.mine(chains.FINAL_AFTER + 1)
        for _ in range(BACKLOG):
            owner.post("/agents/payout", amount_usd=1)

    def profiles():
        for _ in range(BACKLOG):
            world.operator(skills=["photography"], bio="I photograph shops. I have a van, and speak Spanish.")

    def mail():
        with world.background_paused():
            before = set(world.stored())
            world.register()
            keys = [key for key, item in world.stored().items() if item.kind == "event" and key not in before]
        return {"Records": [{"body": json.dumps({"pk": key.partition})} for key in keys]}

    search = {"query": "Someone to take pictures of a shop"}
    return {
        ("deposits", "crediting one"): report,
        ("reconcile", "idle"): world.mine,
        ("reconcile", f"crediting {BACKLOG}"): deposits,
        ("payout", "idle"): world.mine,
        ("payout", f"settling {BACKLOG} and sending {BACKLOG}"): payouts,
        ("index", f"embedding {BACKLOG} profiles"): profiles,
        ("search", "by meaning"): lambda: event("POST /api/v1/operators/search", owner.token, search),
        ("dispatch", "sending a mail"): mail,
        ("sweep", "idle"): lambda: None,
    }


def rows(_options):
    with tempfile.TemporaryDirectory() as scratch, emulators.ministack(scratch) as aws, chains.anvil() as anvil_url:
        key = aws.clients["kms"].create_key(KeySpec="ECC_SECG_P256K1", KeyUsage="SIGN_VERIFY")["KeyMetadata"]["Arn"]
        aws.clients["ses"].verify_email_identity(EmailAddress=SENDER)
        backing = AwsBacking("bench", "bench", None, aws.clients)
        with open_world(Path(scratch, "data"), backing, chains.ChainWorld) as world:
            move_to_the_chain(world, anvil_url, KmsSigner(aws.clients, key))
            environment = lambda_environment(
                aws,
                RPC_URL=anvil_url,
                USDC_ADDRESS=world.practice.usdc,
                TREASURY_KEY_ARN=key,
                EMBEDDING_MODEL_DIR=str(minilm_files.fetch()),
            )
            for (function, work), prepare in cases(world).items():
                path = template.ROOT / "functions" / function / "app.py"
                runs = [probe(path, [prepare() or {}], environment) for _ in range(ROUNDS)]
                yield Row(f"Cold `{function}`, {work}, CPU", statistics.median(run["cold_ms"] for run in runs))
                yield Row("Its peak memory", max(run["peak_mb"] for run in runs), unit="MB")
            assert {each["status"] for each in world.staff.every("/staff/payouts")} == {"sent"}
