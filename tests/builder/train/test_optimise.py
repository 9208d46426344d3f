import numpy as np
import torch
from scipy.sparse import csr_array

from staticlookup_builder.train.optimise import Adagrad, Texts
from tests.builder.refine.tables import unit
from tests.tables import noise


def test_adagrad_moves_the_chosen_numbers_as_torch_does():
    ours, theirs = np.zeros(6, np.float32), torch.zeros(6)
    adagrad, reference = Adagrad(6, 0.3, 0.1), torch.optim.Adagrad([theirs], 0.3, initial_accumulator_value=0.1)
    for members, gradient in zip(np.array([[0, 4], [4, 2], [0, 4]]), noise(3, 2), strict=True):
        ours[members] -= adagrad.step(gradient, members)
        theirs.grad = torch.zeros(6).index_put_((torch.tensor(members),), torch.tensor(gradient))
        reference.step()
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_each_epoch_holds_every_training_text_with_only_the_rows_that_it_uses():
    weights = noise(1500, 9).clip(0)
    weights[:, 3] = 0
    texts = Texts(csr_array(weights), noise(1500, 4), noise(1500, 4), 0.1, np.random.default_rng(0))
    batches, training = list(texts.batches(2)), texts.training
    assert len(set(training)) == 1350
    assert sorted(np.concatenate([batch.texts for batch in batches])) == sorted([*training, *training])
    for batch in batches:
        assert batch.members.tolist() == [0, 1, 2, 4, 5, 6, 7, 8]
        np.testing.assert_array_equal(batch.weights.toarray(), weights[batch.texts][:, batch.members])
        uses = (weights[training] > 0).sum(axis=0)[batch.members]
        np.testing.assert_array_equal(batch.shares, (batch.weights.toarray() > 0).sum(axis=0) / uses)


def test_the_gradient_is_that_of_the_cosine_loss():
    weights, rest, rows, targets = np.abs(noise(5, 7)), noise(5, 4, 1), noise(7, 4, 2), unit(noise(5, 4, 3))
    x = torch.tensor(rows, requires_grad=True)
    (
        1 - torch.cosine_similarity(torch.tensor(weights) @ x + torch.tensor(rest), torch.tensor(targets))
    ).sum().backward()
    texts = Texts(csr_array(weights), rest, targets, 0, np.random.default_rng(0))
    [batch] = texts.batches(1)
    np.testing.assert_allclose(texts.gradient(batch, rows), x.grad.numpy(), atol=1e-5)
