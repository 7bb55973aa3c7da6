"""The routes that read the chain."""

from errandry_core.deposits import reporting, wallets
from errandry_core.payouts import recovering
from errandry_core.pipeline.rest import RestHandler
from errandry_core.treasury import overseeing

handler = RestHandler(wallets.ON_THE_CHAIN, reporting.BINDINGS, overseeing.ON_THE_CHAIN, recovering.BINDINGS)
