from catalog.policies import evidence, floor, noise, rank, reproduction

VERSIONS = {
    module.__name__.rpartition(".")[2]: module.VERSION for module in (rank, noise, evidence, floor, reproduction)
}
