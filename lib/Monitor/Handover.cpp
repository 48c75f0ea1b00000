//===- Handover.cpp - From a log's reader to its checker ------------------===//

#include "Handover.h"

using namespace fvs;
using Probe = NameTable::Probe;

std::string LogSummary::key(uint32_t Key) const { return Keys->name(Key); }

uint64_t LogSummary::numTraces() const { return HasKeys ? Keys->size() : 1; }

Expected<uint32_t> Handover::key(StringRef Name) {
  Name = trimCell(Name);
  if (uint32_t Key = Keys.find(Name); Key != KeyTable::Absent)
    return Key;
  if (Error E = checkText(Name))
    return E;
  if (Name.empty())
    return inputError("this row has no key in '" + Options.KeyColumn + "'");
  return Keys.insert(Name);
}

/// If this fails, it drops the rows from the bad one on.
Error Handover::findKeys(RawBatch &Batch) {
  size_t Size = Batch.Rows.size();
  const Probe *Probes = Batch.Keys.data();
  // In each loop, no row waits for the memory that another reads.
  Guesses.resize(Size);
  uint32_t *__restrict Likely = Guesses.data();
  for (size_t I = 0; I != Size; ++I)
    Likely[I] = Keys.guess(Probes[I]);
  const char *Long = Batch.LongKeys.data();
  LogRow *Rows = Batch.Rows.data();
  for (size_t I = 0; I != Size; ++I) {
    StringRef Name(Long, std::exchange(Rows[I].Key, Likely[I]));
    if (Probes[I].isLong())
      Long += Name.size();
    if (Keys.is(Likely[I], Probes[I], Name))
      continue;
    Rows[I].Key = Keys.find(Probes[I], Name);
    if (Rows[I].Key != KeyTable::Absent)
      continue;
    if (Error E = key(Probes[I].isLong() ? Name : Probes[I].text())
                      .moveInto(Rows[I].Key)) {
      uint64_t Line = Rows[I].Line;
      Batch.Rows.truncate(I);
      return In.error(Line, llvm::toString(std::move(E)));
    }
  }
  return Error::success();
}

Error Handover::deliver(RawBatch &Batch) {
  Error Malformed = Summary.HasKeys ? findKeys(Batch) : Error::success();
  uint8_t *Seen = Summary.Seen.data();
  for (const LogRow &Row : Batch.Rows)
    Seen[Row.Column] = true;
  Summary.NumSteps += Batch.Rows.size();
  Error E =
      Consume({Batch.Rows, Batch.Steps.empty() ? nullptr : Batch.Steps.data(),
               uint32_t(Summary.numTraces()), Batch.InLoop,
               Options.Format == LogFormat::Text});
  Batch.Rows.clear();
  Batch.Keys.clear();
  Batch.LongKeys.clear();
  return llvm::joinErrors(std::move(E), std::move(Malformed));
}

void Handover::work() {
  std::unique_lock Guard(Lock);
  while (!Failure) {
    Changed.wait(Guard, [&] { return NumDone != NumGiven || IsClosed; });
    if (NumDone == NumGiven)
      return;
    Guard.unlock();
    Error E = deliver(Ring[NumDone % Ring.size()]);
    Guard.lock();
    if (E)
      Failure = std::move(E);
    // Waking a thread takes a while, so let it find several batches to fill.
    if (++NumDone + Ring.size() / 2 == NumGiven || Failure)
      Changed.notify_one();
  }
}

void Handover::detach() {
  if (!Worker.joinable())
    Worker = std::thread([this] { work(); });
}

Error Handover::take(RawBatch &Batch) {
  if (Batch.Rows.empty())
    return Error::success();
  if (!Worker.joinable())
    return deliver(Batch);
  {
    std::unique_lock Guard(Lock);
    Changed.wait(Guard,
                 [&] { return NumGiven - NumDone != Ring.size() || Failure; });
    if (!Failure) {
      std::swap(Batch, Ring[NumGiven++ % Ring.size()]);
      if (NumGiven - NumDone == Ring.size() / 2)
        Changed.notify_one();
      return Error::success();
    }
  }
  return finish();
}

Error Handover::finish() {
  if (!Worker.joinable())
    return Error::success();
  {
    std::lock_guard Guard(Lock);
    IsClosed = true;
  }
  Changed.notify_one();
  Worker.join();
  return Failure ? std::move(*Failure) : Error::success();
}
