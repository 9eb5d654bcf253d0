// Work off the interface's thread, of which only the latest matters.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <stop_token>

#include "qgis_plugin/layers/gdal_calls.h"

namespace gpufilter::qgis {

/// It has threads of its own, since QGIS's may all be drawing or running tasks.
class LatestWork final : public QObject {
 public:
  ~LatestWork() override { cancel(); }

  /// Cancels the work before it. `work(progress)` runs on another thread. Unless it is cancelled in
  /// turn, `done` then gets its result on this one, or `failed` the message of its exception.
  template <class Work, class Done>
  void start(const Work& work, const Done& done,
             const std::function<void(const QString&)>& failed) {
    cancel();
    busy_ = true;
    threads_.start([this, work, done, failed, stop = stop_.get_token()] {
      std::function<void()> report;
      try {
        const Progress going_on = [&](double /*done*/) { return !stop.stop_requested(); };
        report = [done, result = work(going_on)] { done(result); };
      } catch (const std::exception& error) {
        report = [failed, message = QString(error.what())] { failed(message); };
      }
      QMetaObject::invokeMethod(this, [this, stop, report = std::move(report)] {
        if (stop.stop_requested()) return;
        busy_ = false;
        report();
      });
    });
  }

  void cancel() {
    threads_.clear();
    stop_.request_stop();
    stop_ = {};
    busy_ = false;
  }

  [[nodiscard]] bool busy() const { return busy_; }

 private:
  std::stop_source stop_;
  bool busy_ = false;
  QThreadPool threads_;
};

}  // namespace gpufilter::qgis
